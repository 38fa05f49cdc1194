import inspect
import signal
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from agent_sdk.agents import watchdog
from agent_sdk.games.registry import open_game
from agent_sdk.tournament.dealing import Plan
from agent_sdk.tournament.field import as_contenders
from agent_sdk.tournament.local_run import LocalRun
from sample_agents import Truthful


class Spinner(Truthful):
    def get_bid_bundle(self, day):
        while True: pass  # noqa: E701  # fmt: skip


class Sleeper(Truthful):
    def get_bid_bundle(self, day):
        time.sleep(60)


class Interrupted(Truthful):
    def get_bid_bundle(self, day):
        signal.raise_signal(signal.SIGINT)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """It moves only while an agent is stuck, so a busy machine can't time out the others."""
    stuck = [inspect.unwrap(agent.get_bid_bundle).__code__ for agent in (Spinner, Sleeper)]
    seconds = 0

    def monotonic():
        nonlocal seconds
        if sys._current_frames()[threading.main_thread().ident].f_code in stuck:
            seconds += 0.05
        return seconds

    monkeypatch.setattr(watchdog, "time", SimpleNamespace(monotonic=monotonic))


def play(agent):
    game = open_game("adx-two-day", {"players": 3, "users": 100})
    run = LocalRun(game, as_contenders([agent, Truthful, Truthful], game), turn_seconds=0.5)
    return [record for _, record in run.play(Plan(3, 3, 3, "duplicate", "seed"))]


@pytest.mark.parametrize("agent", [Spinner, Sleeper])
def test_a_stuck_agent_is_stopped_at_its_line_and_forfeits_its_other_games(agent):
    handler = signal.getsignal(signal.SIGINT)
    faults = [(record.agents[fault.seat], fault) for record in play(agent) for fault in record.faults]
    assert [(name, fault.kind) for name, fault in faults] == [
        (agent.name, k) for k in ("timeout", "forfeit", "forfeit")
    ]
    line = inspect.unwrap(agent.get_bid_bundle).__code__.co_firstlineno + 1
    assert str(faults[0][1]) == f"test_watchdog.py:{line}: the agent took more than 0.5 seconds over one turn"
    assert signal.getsignal(signal.SIGINT) is handler


def test_ctrl_c_still_stops_the_tournament():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores the signal
    try:
        with pytest.raises(KeyboardInterrupt):
            play(Interrupted)
    finally:
        signal.signal(signal.SIGINT, previous)
