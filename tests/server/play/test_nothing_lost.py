"""Real processes die by SIGKILL."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.support.gates import PATIENT, Gate
from tests.support.servers import server_process, until
from tests.support.uploads import create, enter, mark, needs_sandbox, send, source

pytestmark = needs_sandbox


@pytest.fixture
def serve(tmp_path, database_url):
    return lambda: server_process(tmp_path / "data", "--workers", "2", ARENA_DATABASE_URL=database_url)


def living():
    """The parent of every process that hasn't ended."""
    parents = {}
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, parent = (path / "stat").read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                parents[int(path.name)] = int(parent)
    return parents


def children(*parents):
    return [pid for pid, parent in living().items() if parent in parents]


def descendants(*parents):
    found = children(*parents)
    return found and found + descendants(*found)


def kill(pid):
    """Kill a process, and see that all that it started ends too."""
    family = descendants(pid)
    assert family
    os.kill(pid, signal.SIGKILL)
    until(lambda: not living().keys() & family, 20)


def test_submissions_survive_the_server(serve, tmp_path):
    gate = Gate(tmp_path)
    with serve() as course, ThreadPoolExecutor(1) as thread, gate.closed():
        create(course, limits=PATIENT)
        ann = enter(course, "ann")
        sending = thread.submit(send, course, ann, source("slow", gate.line))
        until(lambda: course.get("/competitions/c/status", ann)["versions"][0]["verdict"] == "pending")
        kill(course.process.pid)
        assert isinstance(sending.exception(), httpx.TransportError)
    with serve() as course:
        assert course.get("/competitions/c/submissions/1", ann)["verdict"] == "accepted"
        until(lambda: course.get("/competitions/c/submissions/2", ann)["playing"])


# It is slow, and test_outages.py kills a server on PostgreSQL.
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_run_survives_a_worker_and_the_server(serve, tmp_path):
    gate = Gate(tmp_path)

    def half_way(course):
        run = course.start(seed=7)
        gate.let_pass_until(lambda: course.get(f"/runs/{run}")["played"] >= 12)
        return run, course.get(f"/runs/{run}/games")

    def check(course, run, early):
        ended, games = course.ended(run), course.get(f"/runs/{run}/games")
        assert ended["standings"] == undisturbed["standings"]
        assert [game["number"] for game in games] == list(range(ended["played"])) == list(range(24))
        assert len(early) <= 18
        assert all(game in games for game in early)  # by id, so they weren't played again

    with serve() as course:
        create(course, games=24, limits=PATIENT)
        enter(course, "ann", gate.line)
        enter(course, "bo", "if marked and self.rng.random() < 0.6: 1 / 0")
        mark(course)
        undisturbed = course.run(seed=7)
        assert any(row["faults"] for row in undisturbed["standings"])

        with gate.closed():
            run, early = half_way(course)
            kill(next(pid for pid in children(course.process.pid) if children(pid)))
        check(course, run, early)
        assert "a worker process died" in course.log.read_text()

        with gate.closed():
            run, early = half_way(course)
            kill(course.process.pid)
    with serve() as course:
        check(course, run, early)
        assert "run started" in course.log.read_text()
        family = descendants(course.process.pid)
    until(lambda: not living().keys() & family, 20)
