"""`arena test` says what would go otherwise for an upload, in the sandbox and in its stand-in."""

import pytest

from agent_sdk.games.registry import open_game
from server.cli.student.laptop.test import forecast
from server.cli.student.laptop.test.agent_process import AgentProcess
from server.wire.competitions import Limits

AGENT = """\
import logging, multiprocessing, random, socket, tempfile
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


def test_each_refused_deed_is_told_with_its_line(terminal):
    line = "open('log', 'w').close()\n        p = multiprocessing.Process(target=int); p.start(); p.join()"
    rejected, write, process = warnings_of(terminal, line, "rejected")
    assert rejected.startswith("An upload would be rejected: mine.py:6: ")
    assert write.startswith("mine.py:6: agents can't write files")
    assert process.startswith("mine.py:7: agents can't start processes")


def test_learning_across_games_is_told_with_its_variable(terminal):
    [warning] = warnings_of(terminal, "self.seen.append(1); return int(len(self.seen) > 20)", "accepted")
    assert "learns across games: it keeps Mine.seen (mine.py:4)" in warning


def test_unseeded_chance_is_not_taken_for_learning(terminal):
    [warning] = warnings_of(terminal, "return random.Random().randrange(2)", "accepted")
    assert "acts differently each time" in warning


class NoDeeds(AgentProcess):
    def __init__(self):
        self._notes = []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("open(__file__).close()", None),
        ("tempfile.TemporaryFile()", "can't write files"),
        ("multiprocessing.get_context('spawn').Process(target=int).start()", "can't start processes"),
        ("socket.socket().bind(('127.0.0.1', 0))", "can't use the network"),
        ("open({original!r})", "can't read files outside"),
        ("while True: pass", "1 s of CPU"),
    ],
)
def test_the_stand_in_refuses_what_the_sandbox_would(tmp_path, monkeypatch, line, cause):
    monkeypatch.setattr(forecast, "sandbox_problem", lambda: "the sandbox needs Linux")
    file = tmp_path / "mine.py"
    file.write_text(AGENT.format(line=line.format(original=str(file))))
    game = open_game("prisoners-dilemma", {"rounds": "3"})
    with forecast.Forecast(str(file), game, 1, Limits(), "the default limits") as made:
        warnings = made.warnings(NoDeeds(), healthy=False)
    assert made.data()["verdict"] == ("rejected" if cause else "accepted"), warnings
    assert [("mine.py:6: " in text, cause in text) for text in warnings] == [(True, True)] * bool(cause), warnings
