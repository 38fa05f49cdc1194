"""In a real Jupyter kernel, whose classes have no file."""

import pytest
from jupyter_client.manager import run_kernel

CELL = """
from agent_sdk import *
from sample_agents import TitForTat
class Mine(MatrixAgent):
    name = "<b>"
    move = 0
    def get_action(self): return self.move
"""
SHOWN = {
    'simulate("prisoners-dilemma", [Mine, Mine], games=2)': "<td>&lt;b&gt; #",
    'compare("prisoners-dilemma", Mine, TitForTat, [TitForTat], games=2)': "too close to call",
    'sweep("prisoners-dilemma", Mine, {"move": [0, 1]}, [TitForTat], games=2, workers=2)': "move=0</td><td>3.00",
}


@pytest.mark.slow
def test_results_show_as_tables(tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    with run_kernel(cwd=tmp_path) as kernel:
        for code, expected in SHOWN.items():
            messages = []
            reply = kernel.execute_interactive(CELL + code, output_hook=messages.append, timeout=90)
            assert reply["content"]["status"] == "ok", reply["content"]
            (shown,) = [each["content"]["data"] for each in messages if each["msg_type"] == "execute_result"]
            assert shown["text/html"].startswith("<table>")
            assert expected in shown["text/html"]
