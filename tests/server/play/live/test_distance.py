"""Agents that are far away, and agents that are slow."""

import time

import pytest

from agent_sdk import MatrixAgent
from sample_agents import TitForTat
from tests.support.clocks import time_agents_by_hand
from tests.support.live_agents import Steered, faults_by_name, playing
from tests.support.network import delayed
from tests.support.servers import server_thread, until


@pytest.fixture
def course(tmp_path, database_url):
    """With the server's own clock, since real delays are what is tested."""
    with server_thread(tmp_path / "data", database_url) as course:
        yield course


class Stalling(MatrixAgent):
    def get_action(self):
        time.sleep(1.4)
        return 0


def test_the_network_is_not_counted_as_waiting_but_stalling_is(course):
    course.create(game="prisoners-dilemma", settings={"rounds": 12}, limits={"waiting_seconds": 1})
    near, far = course.entrant("near"), course.entrant("far")
    with (
        delayed(course.url, 0.2) as url,
        playing(url, far, TitForTat, "far"),
        playing(course.url, near, Stalling, "stalling") as stalling,
    ):
        run = course.run()
        until(lambda: len(stalling.endings) == 2)
    assert faults_by_name(run) == {"stalling": 2}
    assert "had waited 1 seconds in all" in stalling.endings[0].faults[0].message
    usage = {each["agent"]: each["seconds"] for each in course.get("/competitions/c/failing")["usage"]}
    assert usage["far"] > 12 * 0.2 > 1  # more than the whole allowance, on the network alone


def test_progress_shows_before_any_game_has_ended(course):
    time_agents_by_hand(course)
    course.create(game="prisoners-dilemma", settings={"rounds": 4})
    agent = Steered(course, "ann")
    run = course.start()
    until(lambda: len(agent.turns()) == 2)
    agent.exchange({"turn": turn["id"], "action": 0} for turn in agent.turns())
    until(lambda: course.get(f"/runs/{run}")["progress"] == 1 / 4)
    assert course.get(f"/runs/{run}")["played"] == 0
    assert "0 of 2 games (25%)" in course.http.get(f"{course.url}/competitions/c").text
