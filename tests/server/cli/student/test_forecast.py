"""`arena test` says what would go otherwise for an upload, with the sandbox and without."""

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


def warnings_of(terminal, line, verdict):
    (terminal.folder / "mine.py").write_text(AGENT.format(line=line))
    done = terminal.run(TEST)
    assert done.json["trial"]["verdict"] == verdict
    assert "HTTP Request" not in done.err
    return done.json["warnings"]


def test_a_cache_a_log_and_seeded_chance_get_no_warning(terminal):
    line = "self.seen.append(1); logging.basicConfig(level=logging.INFO); return random.randrange(2)"
    assert warnings_of(terminal, line, "accepted") == []


def test_each_forbidden_call_is_told_with_its_line(terminal):
    line = "open('log', 'w').close()\n        p = multiprocessing.Process(target=int); p.start(); p.join()"
    rejected, write, process = warnings_of(terminal, line, "rejected")
    assert rejected.startswith("An upload would be rejected: mine.py:6: ")
    assert write.startswith("mine.py:6: agents can't write files")
    assert process.startswith("mine.py:7: agents can't start processes")


def test_learning_across_games_is_told(terminal):
    [warning] = warnings_of(terminal, "self.seen.append(1); return int(len(self.seen) > 20)", "accepted")
    assert "learns across games" in warning and "in turn 1 " in warning


def test_unseeded_chance_is_not_taken_for_learning(terminal):
    [warning] = warnings_of(terminal, "return random.Random().randrange(2)", "accepted")
    assert "acts differently each time" in warning


def test_without_unix_the_trial_plays_only_the_files_that_would_be_sent(terminal):
    """One file is sent without the data beside it."""
    (terminal.root / "sitecustomize.py").write_text(WITHOUT_UNIX)
    (terminal.folder / "data.txt").touch()
    (terminal.folder / "mine.py").write_text(AGENT.format(line="assert not sys.modules['fcntl']; open('data.txt')"))
    done = terminal.run(TEST, PYTHONPATH=str(terminal.root))
    trial = done.json["trial"]
    assert (trial["verdict"], trial["sandbox"], trial["fault"]["where"]) == ("rejected", False, "mine.py:6")
    assert "FileNotFoundError" in trial["fault"]["message"]
    assert terminal.files() == ["data.txt", "mine.py"]
