"""What `arena simulate` and `arena compare` do without `--workers`, with every job counted as long."""

import os
import sys

import joblib
import pytest

from agent_sdk.agents.loader import AgentFile
from agent_sdk.games.registry import open_game
from agent_sdk.tournament import local_run
from agent_sdk.tournament.dealing import Plan
from agent_sdk.tournament.field import Contender
from sample_agents import RandomPlayer

pytestmark = pytest.mark.skipif(joblib.cpu_count() == 1, reason="needs two cores")

GAME = open_game("prisoners-dilemma", {"rounds": 1})
PLAN = Plan.of(GAME, 2, 3, "duplicate", "0")
AGENT = """
import os, random, sys
from agent_sdk import MatrixAgent
SEEN = []
class Mine(MatrixAgent):
    def get_action(self):
        print(os.getpid(), self.rng.random())
        {}
"""


@pytest.fixture
def play(tmp_path, monkeypatch, capsys):
    """Gives the records, whether this process played each, and the number that each printed."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    monkeypatch.setattr(local_run, "_SAMPLE_SECONDS", 0)
    monkeypatch.setattr(local_run, "_WORTH_WORKERS_SECONDS", -1)
    monkeypatch.setattr(local_run, "_BATCH_SECONDS", 1e-12)
    monkeypatch.setattr(local_run, "is_debugged", lambda: False)

    def play(body, workers=None, prepare=lambda agent: agent):
        (tmp_path / "agent.py").write_text(AGENT.format(body))
        field = [Contender("mine", prepare(AgentFile(tmp_path / "agent.py"))), Contender("random", RandomPlayer)]
        records = [record for _, record in local_run.LocalRun(GAME, field).play(PLAN, workers)]
        lines = [line.split() for line in capsys.readouterr().out.splitlines()]
        return records, [int(pid) == os.getpid() for pid, _ in lines], [number for _, number in lines]

    return play


def moves(records):
    return [record.actions[0][record.agents.index("mine")] for record in records]


def test_workers_give_the_same_games_and_print_the_same_in_order(play):
    records, here, printed = play("return random.randrange(2)")
    assert here == [False] * 6
    assert play("return random.randrange(2)", workers=1) == (records, [True] * 6, printed)


def test_a_file_that_is_edited_during_the_run_plays_as_it_was(play):
    def load_and_edit(agent):
        agent.load()
        agent.path.write_text(AGENT.format("return 0"))
        return agent

    records, here, _ = play("return 1", prepare=load_and_edit)
    assert (moves(records), here) == ([1] * 6, [False] * 6)


def test_a_short_job_starts_no_workers(play, monkeypatch):
    monkeypatch.setattr(local_run, "_WORTH_WORKERS_SECONDS", 1000)
    assert play("return 0")[1] == [True] * 6


def test_kept_state_stays_in_one_process(play):
    records, _, _ = play("SEEN.append(1); return int(len(SEEN) > 4)", prepare=AgentFile.keeping_state)
    assert moves(records) == [0, 0, 0, 0, 1, 1]


def test_a_breakpoint_in_a_late_game_stops_in_this_process(play, monkeypatch):
    fourth, stops = list(PLAN)[3], []
    monkeypatch.setattr(sys, "breakpointhook", lambda: stops.append(1))
    _, here, _ = play(f"if self._arena_member.seat.seed in {fourth.agent_seeds()}: breakpoint()\n        return 0")
    assert (here, stops) == ([False] * 3 + [True] * 3, [1])


def test_an_agent_that_learns_through_a_file_plays_in_order(play, tmp_path):
    body = """try:
            with open("games", "a") as file: file.write("x")
        except BaseException:
            return 0
        return int(os.path.getsize("games") > 4)"""
    assert moves(play(body)[0]) == [0, 0, 0, 0, 1, 1]
    assert (tmp_path / "games").read_text() == "x" * 6


@pytest.mark.parametrize("code", ["os._exit(1)", "sys.stdin.readline()", "__import__('kiwisolver') and 0"])
def test_what_a_worker_cant_do_is_played_here(play, code):
    records, here, _ = play(f"return 1 if os.getpid() == {os.getpid()} else {code}")
    assert (moves(records), here) == ([1] * 6, [True] * 6)


def test_an_agent_that_learns_inside_a_library_plays_in_order(play, tmp_path_factory):
    library = tmp_path_factory.mktemp("library")
    (library / "remembering.py").write_text("SEEN = []")
    body = f"""sys.path.append({str(library)!r})
        from remembering import SEEN
        SEEN.append(1)
        return int(len(SEEN) > 4)"""
    records, here, _ = play(body)
    del sys.modules["remembering"]
    assert (moves(records), here) == ([0, 0, 0, 0, 1, 1], [True] * 6)


def test_helper_files_and_scipy_play_on_workers(play, tmp_path):
    (tmp_path / "helper.py").write_text("import scipy.io\nfrom scipy.special import comb\nONE = int(comb(2, 2))")
    records, here, _ = play("from helper import ONE; return ONE")
    assert (moves(records), here) == ([1] * 6, [False] * 6)
