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


def write_player(path, move, at_import=""):
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        f"import os, pathlib, tempfile, agent_sdk\n{at_import}\n"
        f"class Mine(agent_sdk.MatrixAgent):\n    def get_action(self):\n        {move}"
    )


def moves(*field):
    record = simulate("chicken", field, settings={"rounds": 2}, fixed_seats=True).records[0]
    assert record.faults == []
    return record.actions


READS_ITS_MOVE = "return int(pathlib.Path('move').read_text())"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows can't delete a working directory")
def test_an_agent_that_deletes_the_working_directory_costs_no_other_a_fault(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_player(Path("leaves.py"), "with tempfile.TemporaryDirectory() as gone: return os.chdir(gone) or 0")
    write_player(Path("agent.py"), READS_ITS_MOVE)
    Path("move").write_text("1")
    assert moves(AgentFile.find("leaves.py"), AgentFile.find("agent.py")) == [[0, 1], [0, 1]]


@pytest.mark.parametrize("name", ["single.py", "agent.py"])
def test_a_working_directory_chosen_at_import_is_that_agents_alone(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    for move in "01":
        write_player(Path(move, name), READS_ITS_MOVE, "os.chdir(os.path.dirname(__file__) + '/data')")
        Path(move, "data").mkdir()
        Path(move, "data", "move").write_text(move)
    assert moves(AgentFile.find(f"0/{name}"), AgentFile.find(f"1/{name}")) == [[0, 1], [0, 1]]
    assert Path.cwd() == tmp_path


def test_agents_that_keep_state_may_both_name_a_helper_as_a_loaded_module(tmp_path):
    field = []
    for move in "01":
        write_player(tmp_path / move / "agent.py", "return pytest.MOVE", "import pytest")
        (tmp_path / move / "pytest.py").write_text(f"MOVE = {move}")
        field.append(AgentFile.find(str(tmp_path / move)).keeping_state())
        field[-1].load()
    assert moves(*field) == [[0, 1], [0, 1]]
    assert sys.modules["pytest"] is pytest


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [
        ("mine.py", TWO.encode("utf-16"), "mine.py:1: SyntaxError: this file is saved as UTF-16"),
        ("helper.py", "".encode("utf-16"), "helper.py:1: SyntaxError: this file is saved as UTF-16"),
        ("helper.py", b"a = 1\nb = \0", "helper.py:2: SyntaxError: this file is not plain text"),
    ],
)
def test_a_file_that_python_cant_read_is_named_with_advice(tmp_path, file, content, said):
    (tmp_path / "mine.py").write_text(IMPORT + "import helper\nclass A(Truthful): pass")
    (tmp_path / "helper.py").write_text("")
    (tmp_path / file).write_bytes(content)
    with pytest.raises(BrokenAgent, match=f"^{said}.*save it with the encoding UTF-8"):
        AgentFile.find(str(tmp_path)).load()
