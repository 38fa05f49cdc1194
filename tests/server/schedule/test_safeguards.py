"""What keeps a run fair, and the disk from filling, in unusual cases."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from sqlalchemy import update

from server.course.competitions import get_competition
from server.sandbox.archive import pack
from server.schedule.queue import queue_run
from server.store.models import Competition, Run, now
from server.wire.runs import RunRequest
from tests.support.clocks import LAST_YEARLY_SLOT, YEARLY
from tests.support.gates import workers_busy
from tests.support.live_agents import Steered
from tests.support.servers import until
from tests.support.uploads import create, enter, mark, needs_sandbox, rows, send, source


def test_a_slot_with_nobody_connected_leaves_the_leaderboard_alone(course, time_machine):
    time_machine.move_to(now() + timedelta(seconds=5))  # a new server gives agents a moment to come back
    course.create(games=1, settings={"players": 3}, schedule=YEARLY)
    ann = Steered(course, "ann")
    first = course.start()
    ann.play(1)
    standings = course.ended(first)["standings"]
    ann.leave()
    with course.arena.database.write() as session:
        session.execute(update(Competition).values(next_slot=LAST_YEARLY_SLOT))
    until(lambda: len(course.get("/competitions/c/runs")) == 2)
    slot = course.ended(first + 1)
    assert (slot["status"], slot["note"]) == ("skipped", "no agent was connected")
    assert course.get("/competitions/c/leaderboard")["standings"] == standings


def test_a_longer_run_allows_as_much_more_waiting(course):
    course.create(games=1, settings={"players": 3})
    run = course.start(games=3)
    with course.arena.database.read() as session:
        assert session.get_one(Run, run).limits["waiting_seconds"] == 900


def test_a_run_queued_under_other_rules_fails(course):
    course.create(games=1)
    with course.arena.database.write() as session:
        queue_run(session, get_competition(session, "c"), RunRequest())
        session.execute(update(Run).values(rules_version=0))
    run = course.ended(1)
    assert run["status"] == "failed"
    assert "changed the game's rules" in run["note"]


def test_games_go_back_to_the_default_when_they_come_to_count_passes(course):
    assert course.create()["games"] == 100
    assert course.call("PATCH", "/competitions/c", json={"settings": {"players": 2}})["games"] == 1


@needs_sandbox
def test_a_run_waits_for_a_trial_that_had_begun(course):
    create(course, games=3)
    ann = course.entrant("ann")
    with ThreadPoolExecutor(1) as thread, workers_busy(course):
        thread.submit(send, course, ann, source("slow"))
        until(lambda: course.get("/competitions/c/status", ann)["versions"])
        run = course.start()
        course.arena.scheduler.ticks.once()
        assert course.get(f"/runs/{run}")["status"] == "queued"
    assert "slow" in rows(course.ended(run))


@needs_sandbox
def test_an_entrant_cannot_fill_the_disk(course):
    create(course, limits={"storage_mb": 1})
    ann = course.entrant("ann")
    large = pack({"agent.py": source("large").encode(), "weights.bin": random.Random(1).randbytes(1_100_000)})
    assert send(course, ann, large).is_success
    assert "fill the 1 MB" in send(course, ann, source("small")).json()["error"]["message"]


@needs_sandbox
def test_text_that_postgresql_cannot_hold_does_not_stop_a_run(course):
    create(course, games=3)
    enter(course, "ann", r"print('a\0b'); assert not marked, 'c\0d\ud800'")
    mark(course)
    assert rows(course.run())["ann-bot"]["faults"] == 3
    assert course.request("GET", "/competitions/a%00b").status_code == 404
    assert course.request("POST", "/people/a%00b/token").status_code == 404
    assert course.request("GET", "/competitions/c/agents/a%00b").status_code == 404
