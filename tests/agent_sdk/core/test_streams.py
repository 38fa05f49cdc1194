import os
import subprocess
import sys

import pytest

SCRIPT = """
from agent_sdk import MatrixAgent, simulate
class Mine(MatrixAgent):
    def get_action(self):
        print("\\u2192", end="", flush=True)
        return 0
simulate("prisoners-dilemma", [Mine, Mine], settings={{"rounds": 1}}, games=2, workers={workers})
"""


@pytest.mark.parametrize("workers", [1, 2])
def test_an_agent_may_print_what_the_code_page_lacks(workers):
    command = [sys.executable, "-c", SCRIPT.format(workers=workers)]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=False)
    assert (done.returncode, done.stderr, set(done.stdout.decode())) == (0, b"", {"?"})
