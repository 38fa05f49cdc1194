"""Real servers lose their database, their disk, or each other."""

import json
import resource
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import update

from server.store.database import Database
from server.store.models import Competition, Run, now
from tests.support.clocks import LAST_YEARLY_SLOT, YEARLY
from tests.support.gates import PATIENT, Gate
from tests.support.postgres import postgres_server
from tests.support.servers import server_process, until
from tests.support.uploads import create, enter, needs_sandbox

pytestmark = needs_sandbox


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path)


def serve(data, url="", lease_seconds="3"):
    return server_process(data, "--workers", "1", ARENA_DATABASE_URL=url, ARENA_LEASE_SECONDS=lease_seconds)


def health(course):
    return course.http.get(f"{course.url}/health")


def log(course):
    return [json.loads(line) for line in course.log.read_text().splitlines()]


@contextmanager
def part_way(course, gate):
    """A finished run, and the id of one with the same seed that is held until the block ends."""
    create(course, games=12, limits=PATIENT)
    enter(course, "ann", gate.line)
    first = course.run(seed=7)
    with gate.closed():
        second = course.start(seed=7)
        gate.let_pass_until(lambda: course.get(f"/runs/{second}")["played"])
        yield first, second


def check_refusal(course, cause):
    refusal = course.request("POST", "/people", json={"login": "bo"})
    assert refusal.status_code == 503
    assert cause in refusal.json()["error"]["message"]
    assert health(course).status_code == 503
    assert "arena_healthy 0.0" in course.http.get(f"{course.url}/metrics").text
    until(lambda: "run interrupted by the database" in course.log.read_text())


def check_healed(course, first, second):
    until(lambda: health(course).status_code == 200)
    assert course.ended(second)["standings"] == first["standings"]
    assert course.entrant("bo")
    assert "Traceback" not in course.log.read_text()
    assert all({"time", "level", "logger", "message"} <= line.keys() for line in log(course))


def test_a_lost_database_is_reported_and_the_run_goes_on_when_it_is_back(tmp_path, gate):
    with postgres_server() as postgres, serve(tmp_path / "data", postgres.new_database()) as course:
        with part_way(course, gate) as (first, second):
            postgres.stop()
        check_refusal(course, "Connection refused")
        postgres.start()
        check_healed(course, first, second)


def test_a_full_disk_is_reported_and_leaves_the_leaderboard_whole(tmp_path, gate):
    with serve(tmp_path / "data") as course:
        usual = resource.prlimit(course.process.pid, resource.RLIMIT_FSIZE)
        with part_way(course, gate) as (first, second):
            resource.prlimit(course.process.pid, resource.RLIMIT_FSIZE, (30_000, usual[1]))  # room for the log alone
        check_refusal(course, "disk")
        assert course.get("/competitions/c/leaderboard")["standings"] == first["standings"]
        resource.prlimit(course.process.pid, resource.RLIMIT_FSIZE, usual)
        check_healed(course, first, second)


def test_sigterm_ends_the_server_cleanly_and_a_restart_finishes_the_run(tmp_path, gate):
    with serve(tmp_path / "data") as course, part_way(course, gate) as (first, second):
        course.process.terminate()
        assert course.process.wait(30) == 0
    assert {line["level"] for line in log(course)} == {"INFO"}
    assert ("run stopped", second) in [(line["message"], line.get("run")) for line in log(course)]
    with serve(tmp_path / "data") as course:
        assert course.ended(second)["standings"] == first["standings"]


def test_one_of_two_servers_plays_a_slot_and_the_other_takes_over_when_it_dies(tmp_path, postgres, gate):
    url = postgres.new_database()
    with (
        serve(tmp_path / "a", url, "600") as one,
        serve(tmp_path / "b", url, "600") as two,
        closing(Database(url)) as database,
    ):
        create(one, games=12, schedule=YEARLY, extra_minutes=0, limits=PATIENT)
        enter(two, "ann", gate.line)
        with gate.closed():
            with database.write() as session:
                session.execute(update(Competition).values(next_slot=LAST_YEARLY_SLOT))
            run = until(lambda: one.get("/competitions/c/runs"))[0]["id"]
            gate.let_pass_until(lambda: one.get(f"/runs/{run}")["played"])
            early = one.get(f"/runs/{run}/games")
            (player,) = [each for each in (one, two) if "run started" in each.log.read_text()]
            player.process.kill()
            player.process.wait()
        with database.write() as session:  # as if the lease's time had passed
            session.execute(update(Run).values(lease_until=now()))
        other = two if player is one else one
        ended, games = other.ended(run), other.get(f"/runs/{run}/games")
        assert ended["status"] == "finished"
        assert "run started" in other.log.read_text()
        assert [game["number"] for game in games] == list(range(12))
        assert all(game in games for game in early)
        assert len(other.get("/competitions/c/runs")) == 1
