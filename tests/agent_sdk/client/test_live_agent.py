import inspect
import threading

import pytest

from agent_sdk.client.http import Client, competition_path
from agent_sdk.core.errors import ServerError, UsageError
from sample_agents import Truthful
from tests.support.clocks import time_agents_by_hand
from tests.support.live_agents import Steered, answer, faults_by_name, playing
from tests.support.servers import server_process, until


def test_after_a_kill_the_run_is_abandoned_the_leaderboard_stays_and_the_agent_returns(tmp_path):
    with server_process(tmp_path / "data") as old:
        old.create(games=2, settings={"players": 3}, limits={"turn_seconds": 600})
        with playing(old.url, old.entrant("good"), Truthful) as agent:
            old.run()
            before = old.get("/competitions/c/leaderboard")
            stalling = Steered(old, "stalling")
            cut_short = old.start()
            stalling.turns()
            old.process.kill()
            old.process.wait()
            with server_process(tmp_path / "data", port=old.port) as new:
                assert new.get(f"/runs/{cut_short}")["status"] == "abandoned"
                assert new.get("/competitions/c/leaderboard") == before
                until(lambda: "Connected again." in agent.notices)
                run = new.run()
    assert faults_by_name(run) == {}
    assert [row["name"] for row in run["standings"] if not row["bot"]] == ["good"]
    assert agent.notices[0].startswith("Connection lost")


def test_an_exception_reaches_its_owner_with_the_line(course):
    class Raises(Truthful):
        def get_bid_bundle(self, day):
            raise KeyError("oops")

    time_agents_by_hand(course)
    course.create(games=2, settings={"players": 3})
    with playing(course.url, course.entrant("ann"), Raises, "raises") as agent:
        assert faults_by_name(course.run()) == {"raises": 2}
        until(lambda: len(agent.endings) == 2)
    [fault] = agent.endings[0].faults
    line = inspect.unwrap(Raises.get_bid_bundle).__code__.co_firstlineno + 1
    assert str(fault) == f"test_live_agent.py:{line}: KeyError: 'oops'"


def test_a_replaced_agent_stops_and_leaves_the_newer_one_connected(course):
    course.create()
    token = course.entrant("ann")
    with playing(course.url, token, Truthful) as older:
        newer = Steered(course, "ann", token=token)
        assert older.outcome.exception().code == "replaced"
    assert newer.send().is_success


def test_an_agent_that_starts_in_the_middle_of_a_game_loses_only_that_game(course):
    time_agents_by_hand(course)
    course.create(games=2, settings={"players": 3})
    first = Steered(course, "ann")
    run = course.start()
    first.exchange([answer(first.turns()[0])])
    with playing(course.url, first.token, Truthful) as second:
        assert faults_by_name(course.ended(run)) == {"ann": 1}
        until(lambda: len(second.endings) == 2)
    [fault] = [fault for ending in second.endings for fault in ending.faults]
    assert "restarted" in fault.message


def test_a_slow_turn_does_not_hold_back_finished_answers(course):
    release, seen = threading.Event(), []

    class StuckAtItsSecondTable(Truthful):
        def get_bid_bundle(self, day):
            seen.append(day)
            if len(seen) == 2:
                release.wait()
            return super().get_bid_bundle(day)

    time_agents_by_hand(course)
    course.create(games=2, settings={"players": 3})
    other = Steered(course, "other")
    with playing(course.url, course.entrant("ann"), StuckAtItsSecondTable):
        run = course.start()
        try:
            until(lambda: len(other.turns()) == 2)
            other.exchange(map(answer, other.turns()))
            assert until(lambda: other.exchange(wait=0.1)["turns"])[0]["number"] == 2
        finally:
            release.set()
        other.play(2)
        assert faults_by_name(course.ended(run)) == {}


def test_the_client_names_the_cause(course):
    with Client(course.url, "wrong") as client:
        with pytest.raises(ServerError, match="token is unknown") as refused:
            client.get("/me")
        assert (refused.value.status, refused.value.code) == (401, "unauthenticated")
        with pytest.raises(ServerError, match="no competition"):
            client.get(competition_path(".."))
    with pytest.raises(UsageError, match="must start with http"):
        Client(course.url.removeprefix("http://"))
    with pytest.raises(UsageError, match="copy it again"):
        Client(course.url, "arena_\u2026")
