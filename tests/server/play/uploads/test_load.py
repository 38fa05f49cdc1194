"""Agents that weigh on the machine."""

from datetime import timedelta

import pytest

from server.schedule.queue import fill_due_slots
from server.store.models import Competition, Run, now
from tests.support.clocks import YEARLY
from tests.support.gates import workers_busy
from tests.support.servers import ADMIN_TOKEN, arena, server_thread, until
from tests.support.uploads import create, enter, mark, needs_sandbox, rows

pytestmark = needs_sandbox


def holding(megabytes):
    return f"self.held = marked and (b'x' * {megabytes} * 2**20, time.sleep(0.1))"


@pytest.mark.parametrize(("largest", "faults"), [(80, 0), (220, 2)])  # in one of three games it has already moved
def test_a_crowded_table_plays_alone_and_then_loses_only_its_largest_agent(tmp_path, largest, faults):
    with server_thread(tmp_path, workers=2, memory_mb=250) as course:
        saved = create(course, games=3)
        assert "a table has at most 250 MB here" in saved["notes"][0]
        for login, megabytes in {"ann": 50, "bob": 50, "cy": largest}.items():  # above half of 250 in any case
            token = enter(course, login, holding(megabytes))
        mark(course)
        run = course.run()
        status = course.get("/competitions/c/status", token)
    assert {name: row["faults"] for name, row in rows(run).items()} == {"ann-bot": 0, "bob-bot": 0, "cy-bot": faults}
    if faults:
        assert status["feedback"][0]["fault"]["kind"] == "limit"
        assert "was the largest" in status["feedback"][0]["fault"]["message"]
    else:
        assert status["usage"]["most_memory_mb"] == pytest.approx(largest, abs=8)


def test_a_run_that_overruns_names_who_held_it_up(course, tmp_path):
    create(course, games=3, schedule=YEARLY, extra_minutes=0)
    enter(course, "ann")
    enter(course, "bob")
    # A busy machine's share of a sleep isn't charged, so cy waits until the server has counted a second a game.
    slow = enter(course, "cy", "time.sleep(600 * marked)")
    mark(course, limits={"wall_seconds": 1})

    def call_for_a_slot(ago):
        with course.arena.database.write() as session:
            session.query(Competition).one().next_slot = now() - timedelta(seconds=ago)
        fill_due_slots(course.arena.database)

    with workers_busy(course):
        call_for_a_slot(2)
        call_for_a_slot(1)
    with course.arena.database.read() as session:
        first = session.query(Run).order_by(Run.id).first().id
    course.ended(first)
    health = course.http.get(f"{course.url}/health")
    assert health.status_code == 503
    assert f"run {first} overran its slot" in health.json()["schedule"]
    staff = {"ARENA_URL": course.url, "ARENA_TOKEN": ADMIN_TOKEN}
    assert "of the agents' time went to: cy." in " ".join(
        arena("admin", "failing", "c", cwd=tmp_path, **staff).stdout.split()
    )
    usage = course.get("/competitions/c/status", slow)["usage"]
    assert usage["games"] == 3
    assert usage["seconds"] > 5 * 0.5 > usage["most_cpu_seconds"]

    course.call("PATCH", "/people/cy", json={"withdrawn": True})
    call_for_a_slot(0)
    until(lambda: course.http.get(f"{course.url}/health").is_success)
