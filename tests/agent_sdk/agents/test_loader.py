import sys
from pathlib import Path

import pytest

from agent_sdk import UsageError, simulate
from agent_sdk.agents.faults import BrokenAgent
from agent_sdk.agents.loader import AgentFile

IMPORT = "from sample_agents import Truthful\n"
TWO = IMPORT + "class A(Truthful): pass\nclass B(Truthful): pass\n"


def load(folder, source, suffix=""):
    folder.mkdir(exist_ok=True)
    (folder / "agent.py").write_text(source)
    return AgentFile.find(f"{folder / 'agent.py'}{suffix}").load()


def test_the_one_class_defined_is_found_by_file_or_folder(tmp_path):
    agent = load(tmp_path, IMPORT + "class Mine(Truthful): pass\nAlias = Mine\n")
    assert agent.name == "Mine"
    assert AgentFile.find(str(tmp_path)).load().name == "Mine"
    assert [path.name for path in tmp_path.iterdir()] == ["agent.py"]


def test_a_class_can_be_named(tmp_path):
    assert load(tmp_path, TWO, ":B").name == "B"


@pytest.mark.parametrize(
    ("source", "suffix", "cause"),
    [
        (TWO, "", "several agent classes: A, B"),
        (TWO, ":C", "no agent class C; it defines A, B"),
        (IMPORT + "class Plain: pass\n", "", r"no agent class \(it defines Plain\)"),
        (TWO, ".missing", "can't read"),
    ],
)
def test_the_loader_never_guesses(tmp_path, source, suffix, cause):
    with pytest.raises(UsageError, match=cause):
        load(tmp_path, source, suffix)


@pytest.mark.parametrize(
    ("line", "cause"),
    [("def (", "SyntaxError"), ("import no_such_module", "ModuleNotFoundError"), ("raise SystemExit", "sys.exit")],
)
def test_a_file_that_fails_to_load_names_its_line(tmp_path, line, cause):
    with pytest.raises(BrokenAgent, match=f"^agent.py:2: .*{cause}"):
        load(tmp_path, f"{IMPORT}{line}\n")


def test_each_agent_gets_its_own_module_of_a_shared_name(tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "tactics.py").write_text(f"NAME = {name!r}")
        assert load(tmp_path / name, IMPORT + "import tactics\nclass A(Truthful): name = tactics.NAME").name == name


@pytest.mark.skipif(sys.platform == "win32", reason="Windows can't delete a working directory")
def test_an_agent_that_deletes_the_working_directory_costs_no_other_a_fault(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    head = "import os, tempfile\nfrom agent_sdk import MatrixAgent\nclass Mine(MatrixAgent):\n  def get_action(self):\n"
    Path("leaves.py").write_text(head + "    with tempfile.TemporaryDirectory() as gone: os.chdir(gone)\n    return 0")
    Path("agent.py").write_text(head + "    with open('move') as file: return int(file.read())")
    Path("move").write_text("1")
    field = [AgentFile.find("leaves.py"), AgentFile.find("agent.py")]
    record = simulate("chicken", field, settings={"rounds": 2}, fixed_seats=True).records[0]
    assert (record.actions, record.faults) == ([[0, 1], [0, 1]], [])
