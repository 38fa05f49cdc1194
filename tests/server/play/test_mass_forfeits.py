"""A run in which most entrants forfeit is the platform's failure. One or two entrants can't make it one."""

from datetime import timedelta

import pytest

from server.store.models import now
from tests.support.clocks import time_agents_by_hand
from tests.support.live_agents import Steered, faults_by_name
from tests.support.servers import server_thread
from tests.support.uploads import create, enter, mark, needs_sandbox


@pytest.fixture
def course(tmp_path):
    """One database is enough, since the rule asks it nothing."""
    with server_thread(tmp_path / "data") as course:
        course.clock = time_agents_by_hand(course)
        yield course


def check_replaced_nothing(course, run, earlier, words):
    assert (run["status"], run["standings"]) == ("failed", [])
    assert words in run["note"]
    shown = course.get("/competitions/c/leaderboard")["run"]
    assert (shown["id"], shown["frozen"]) == (earlier["id"], False)


@pytest.mark.parametrize(
    ("limits", "seconds"),
    [({"waiting_seconds": 0.1}, 2), ({"turn_seconds": 0.2}, 0.5), ({}, None)],
    ids=["forfeit", "timeout", "disconnect"],
)
def test_a_live_final_that_loses_everyone_fails(course, time_machine, limits, seconds):
    time_machine.move_to(now() + timedelta(seconds=5))  # a new server gives agents a moment to come back
    course.create(games=1, limits=limits, settings={"players": 3})
    earlier = course.run()
    agents = [Steered(course, login) for login in ("ann", "bo", "cy")]
    run = course.start(games=1, final=True)
    for agent in agents:
        agent.turns()
        if seconds is None:
            agent.leave()
    course.clock.shift(seconds or 0)
    check_replaced_nothing(course, course.ended(run), earlier, "3 of 3 entrants forfeited")


@pytest.mark.parametrize(("leaving", "staying", "status"), [(2, 0, "finished"), (3, 3, "finished"), (3, 2, "failed")])
def test_it_takes_more_than_half_and_at_least_three(course, leaving, staying, status):
    course.create("c", "adx-one-day", games=1, settings={"players": 6})
    agents = [Steered(course, f"s{number}") for number in range(leaving + staying)]
    run = course.start()
    for agent in agents[:leaving]:
        agent.turns()
        agent.leave()
    for agent in agents[leaving:]:  # a fault of the agent's own making is no forfeit
        agent.exchange({"turn": turn["id"], "action": None} for turn in agent.turns())
    assert course.ended(run)["status"] == status


@needs_sandbox
def test_an_upload_final_in_which_most_hang_fails_until_one_is_left_out(course):
    create(course, games=3)
    for login in ("ann", "bo", "cy"):
        enter(course, login, "if marked: time.sleep(60)")
    earlier = course.run()
    mark(course, limits={"wall_seconds": 0.1})
    for games in (3, 300):  # one deal leaves no later one to forfeit
        run = course.run(games=games, final=True)
        check_replaced_nothing(course, run, earlier, "3 of 3 entrants ran out of time")
        assert run["played"] == 3
    run = course.run(games=3, final=True, without=["cy"])
    assert faults_by_name(run) == {"ann-bot": 3, "bo-bot": 3}
