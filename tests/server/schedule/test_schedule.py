import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from server.course.auth.tokens import Caller
from server.course.competition_steps import create_competition, read_game
from server.schedule.leases import Leases, RunStopped
from server.schedule.queue import fill_due_slots
from server.store.database import Database
from server.store.models import Competition, Run, now
from server.wire.competitions import NewCompetition
from tests.support.clocks import LAST_YEARLY_SLOT, YEARLY
from tests.support.live_agents import Steered
from tests.support.servers import server_thread, until

NOON = datetime(2031, 3, 3, 12, tzinfo=UTC)
HOUR = timedelta(hours=1)


def set_next_slot(database, slot):
    with database.write() as session:
        session.scalars(select(Competition)).one().next_slot = slot


@pytest.fixture
def database(database_url):
    """With a competition on the default schedule that is next due at noon."""
    with closing(Database(database_url)) as database:
        database.migrate()
        new = NewCompetition(name="c", game="adx-two-day")
        with database.write() as session:
            create_competition(session, Caller("ta", staff=True), new, read_game(new))
        set_next_slot(database, NOON)
        yield database


def slots(database):
    with database.read() as session:
        return [((run.slot - NOON) / HOUR, run.status) for run in session.scalars(select(Run).order_by(Run.id))]


def test_a_slot_is_filled_on_the_hour_and_once(database):
    fill_due_slots(database, NOON - timedelta(seconds=1))
    assert slots(database) == []
    fill_due_slots(database, NOON)
    fill_due_slots(database, NOON + HOUR / 2)
    assert slots(database) == [(0, "queued")]


def test_after_downtime_only_the_latest_slot_runs(database):
    fill_due_slots(database, NOON + 2.5 * HOUR)
    assert slots(database) == [(0, "missed"), (1, "missed"), (2, "queued")]


def test_a_slot_is_skipped_while_a_run_is_going(database, tmp_path):
    fill_due_slots(database, NOON)
    lease = Leases(database, tmp_path, 60).claim("c", 1)
    fill_due_slots(database, NOON + HOUR)
    with database.write() as session:
        lease.write(session, status="finished")
    fill_due_slots(database, NOON + 2 * HOUR)
    assert slots(database) == [(0, "finished"), (1, "skipped"), (2, "queued")]


def test_a_slot_that_is_planned_again_does_not_stop_the_schedule(database):
    fill_due_slots(database, NOON)
    set_next_slot(database, NOON)  # as when staff change the schedule after the system's clock was set back
    fill_due_slots(database, NOON)
    fill_due_slots(database, NOON + HOUR)
    assert slots(database) == [(0, "queued"), (1, "skipped")]


def test_of_racing_servers_one_fills_and_one_claims_a_slot(database, database_url, tmp_path):
    together = threading.Barrier(4)

    def serve(_):
        with closing(Database(database_url)) as own:
            together.wait()
            fill_due_slots(own, NOON)
            together.wait(30)
            return Leases(own, tmp_path, 60).claim("c", 1)

    with ThreadPoolExecutor(4) as pool:
        assert sum(lease is not None for lease in pool.map(serve, range(4))) == 1
    assert slots(database) == [(0, "running")]


def test_a_server_that_lost_its_lease_cannot_finish_the_run(database, tmp_path):
    fill_due_slots(database, NOON)
    lapsed = Leases(database, tmp_path, 0).claim("c", 1)
    assert Leases(database, tmp_path, 60).claim("c", 1) is None
    with pytest.raises(RunStopped), database.write() as session:
        lapsed.write(session, status="finished")
    assert slots(database) == [(0, "abandoned")]


def test_two_servers_play_a_slot_once(tmp_path, database_url, time_machine):
    with server_thread(tmp_path / "a", database_url) as one, server_thread(tmp_path / "b", database_url) as two:
        time_machine.move_to(now() + timedelta(seconds=5))  # a new server gives agents a moment to come back
        one.create(games=2, schedule=YEARLY)
        set_next_slot(one.arena.database, LAST_YEARLY_SLOT)
        run = two.ended(until(lambda: one.get("/competitions/c/runs"))[0]["id"])
        assert (run["status"], run["played"], len(one.get(f"/runs/{run['id']}/games"))) == ("finished", 2, 2)
        assert len(two.get("/competitions/c/runs")) == 1
        assert [each.http.get(f"{each.url}/health").json()["ok"] for each in (one, two)] == [True, True]


def test_one_run_waits_behind_another_and_no_more(course):
    course.create(games=1, settings={"players": 3})
    ann = Steered(course, "ann")
    course.start()
    ann.turns()
    second = course.start()
    assert "already waiting" in course.request("POST", "/competitions/c/runs").json()["error"]["message"]
    assert course.get(f"/runs/{second}")["status"] == "queued"
    ann.play(2)
    assert course.ended(second)["status"] == "finished"
