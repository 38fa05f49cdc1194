"""`arena test` says what would go otherwise for an upload, with the sandbox and without."""

import shutil
from pathlib import Path

import agent_sdk
from agent_sdk.games.registry import named_game
from server.cli.terminal.lineup import NamedAgent
from tests.support.without_unix import WITHOUT_UNIX

AGENT = """\
import logging, multiprocessing, random, sys
from agent_sdk import MatrixAgent
class Mine(MatrixAgent):
    seen = []
    def get_action(self):
        {line}
        return 0
"""
TEST = "test mine.py --game prisoners-dilemma --set rounds=20 --games 2 --json"


def warnings_of(terminal, line, verdict, **variables):
    (terminal.folder / "mine.py").write_text(AGENT.format(line=line))
    done = terminal.run(TEST, **variables)
    assert done.json["trial"]["verdict"] == verdict
    assert "HTTP Request" not in done.err
    return done.json["warnings"]


def test_a_cache_a_log_and_seeded_chance_get_no_warning_even_without_unix(terminal):
    (terminal.root / "sitecustomize.py").write_text(WITHOUT_UNIX)
    line = "assert sys.modules['fcntl'] is None; self.seen.append(1); logging.basicConfig(level=logging.INFO); "
    assert warnings_of(terminal, line + "return random.randrange(2)", "accepted", PYTHONPATH=str(terminal.root)) == []
    assert terminal.files() == ["mine.py"]


def test_a_file_that_would_not_be_sent_and_each_forbidden_call_are_told_with_their_lines(terminal):
    (terminal.folder / "data.txt").touch()
    lines = [
        "open('data.txt').close()",
        "open('log', 'w').close()",
        "p = multiprocessing.Process(target=int); p.start(); p.join()",
    ]
    rejected, write, process = warnings_of(terminal, "\n        ".join(lines), "rejected")
    assert rejected.startswith("An upload would be rejected: mine.py:6: FileNotFoundError")
    assert write.startswith("mine.py:7: agents can't write files")
    assert process.startswith("mine.py:8: agents can't start processes")


def test_the_verdict_names_the_libraries_that_a_server_may_lack(terminal):
    (terminal.folder / "helper.py").write_text("import json, numpy\nfrom iniconfig import IniConfig")
    (terminal.folder / "mine.py").write_text(AGENT.format(line="import helper"))
    assert "be accepted if the server has iniconfig (see" in terminal.run(TEST.removesuffix(" --json")).out


def test_the_sdk_of_a_clone_is_not_taken_for_the_agent_s_helper(terminal):
    """After `pip install .`, the folder beside the agent is another copy than the one that runs."""
    shutil.copytree(Path(agent_sdk.__file__).parent, terminal.folder / "agent_sdk")
    (terminal.folder / "mine.py").write_text(AGENT.format(line="pass"))
    assert list(NamedAgent.find(str(terminal.folder / "mine.py")).bundle(named_game("rps").terms).files) == ["mine.py"]
    trial = terminal.run(TEST).json["trial"]
    assert (trial["verdict"], trial["libraries"]) == ("accepted", [])


def test_learning_across_games_is_told(terminal):
    [warning] = warnings_of(terminal, "self.seen.append(1); return int(len(self.seen) > 20)", "accepted")
    assert "learns across games" in warning and "in turn 1 " in warning


def test_unseeded_chance_is_not_taken_for_learning(terminal):
    [warning] = warnings_of(terminal, "return random.Random().randrange(2)", "accepted")
    assert "acts differently each time" in warning


def test_without_a_sandbox_a_misspelled_path_is_told_even_if_caught_and_any_text_prints(terminal):
    (terminal.root / "sitecustomize.py").write_text(WITHOUT_UNIX)
    (terminal.folder / "mine/data").mkdir(parents=True)
    (terminal.folder / "mine/data/table.json").touch()
    lines = ["print('\\u2192')", "try: open('Data/table.json')", "except OSError: open('data\\\\Table.json')"]
    (terminal.folder / "mine/agent.py").write_text(AGENT.format(line="\n        ".join(lines)))
    done = terminal.run(TEST.replace(".py", ""), code=1, PYTHONPATH=str(terminal.root), PYTHONIOENCODING="cp1252")
    rejected, caught, raised = done.json["warnings"]
    advice = "write 'data/table.json' and not 'data\\Table.json'"
    assert rejected.startswith("An upload would be rejected: agent.py:8: FileNotFoundError") and advice in rejected
    assert caught.startswith("agent.py:7: write 'data/table.json' and not 'Data/table.json'")
    assert raised.startswith(f"agent.py:8: {advice}")
