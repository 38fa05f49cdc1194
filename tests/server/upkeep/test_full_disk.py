"""Real servers on a small disk that really fills."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import update

from server.schedule import disk_space
from server.schedule.queue import fill_due_slots
from server.store.models import Competition, Run, StoredGame, now
from server.web.visitor import SESSION
from tests.server.web.support.visitors import session_of
from tests.support.clocks import YEARLY
from tests.support.servers import ADMIN_TOKEN, arena, server_thread, until
from tests.support.uploads import create, enter, needs_sandbox

MB = 1_000_000


@pytest.fixture
def disk(tmp_path):
    """A disk of 40 MB. Mounting it takes root, which CI has."""
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={40 * MB}", "tmpfs", folder]
    if sys.platform != "linux":
        pytest.skip("tmpfs is Linux's")
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("this user can't mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk, leaving=0):
    """As another program would."""
    with suppress(OSError), (disk / "other").open("ab", buffering=0) as file:
        while shutil.disk_usage(disk).free > leaving:
            file.write(bytes(4096))


def old_run(course, megabytes, name="c"):
    """A finished run of a month ago, with records of this size."""
    run = course.run(name)["id"]
    games = len(course.get(f"/runs/{run}/games"))
    with course.arena.database.write() as session:
        session.get_one(Run, run).ended_at = now() - timedelta(days=30)
    for number in range(games):
        with course.arena.database.write() as session:
            own = update(StoredGame).where(StoredGame.run_id == run, StoredGame.number == number)
            session.execute(own.values(record=os.urandom(megabytes * MB // games)))
    return run


def health(course):
    disk_space._expected_bytes.cache_clear()
    return course.http.get(f"{course.url}/health")


def slot(course, year):
    fill_due_slots(course.arena.database, now() + timedelta(days=365 * year))
    return course.ended(course.get("/competitions/c/runs")[0]["id"])


@needs_sandbox
def test_a_low_disk_skips_scheduled_runs_until_a_prune_and_takes_uploads_and_finals(disk, tmp_path):
    with server_thread(disk / "data", workers=1) as course:
        create(course, games=3, schedule=YEARLY, extra_minutes=0, keep_playing=True)
        old_run(course, 6)
        course.run()
        assert health(course).status_code == 200
        fill(disk, leaving=3 * MB)  # under a tenth

        assert health(course).status_code == 503
        assert "scheduled runs are skipped" in health(course).json()["schedule"]
        skipped = slot(course, 1)
        assert (skipped["status"], skipped["note"]) == ("skipped", "the server's disk is nearly full")
        course.http.cookies.set(SESSION, session_of(course.url, ADMIN_TOKEN))
        assert "Prune old games, or make room" in course.http.get(f"{course.url}/staff").text
        course.http.cookies.clear()
        token = enter(course, "ann")
        practice = course.request("POST", "/competitions/c/practices", token, content=b"")
        assert (practice.status_code, "practice is paused" in practice.text) == (503, True)
        assert course.run(final=True, games=3)["status"] == "finished"

        assert course.post("/prune", {"older_than_days": 14})["runs"] == 1
        assert (disk / "data/arena.db").stat().st_size > 6 * MB
        assert health(course).status_code == 200
        assert slot(course, 2)["status"] == "finished"


def test_room_is_kept_for_a_final_by_the_size_of_earlier_runs(disk):
    with server_thread(disk / "data") as course:
        course.create(games=4)
        assert health(course).status_code == 200
        old_run(course, 2)
        # Ten times 2 MB, by 1.2 for pages and 1.5 for safety, and a tenth of the disk for uploads.
        assert "need 40.0 MB" in health(course).json()["schedule"]
        with course.arena.database.write() as session:
            session.execute(update(Competition).values(closed=True))
        assert health(course).status_code == 200


def write_until_full(course):
    """As a long run would, which leaves the journal with pages that the file has no room for."""
    with pytest.raises(Exception, match="disk"):
        for number in range(1000, 100_000):
            with course.arena.database.write() as session:
                session.add(StoredGame(run_id=1, number=number, seats=[], record=os.urandom(20_000)))
    fill(course.arena.database.folder)


@pytest.mark.parametrize("way", ["command", "keep-days", "restart"])
def test_a_full_disk_is_pruned(disk, way):
    with server_thread(disk / "data") as course:
        course.create(games=2, keep_days=7 if way == "keep-days" else None)
        old_run(course, 1)
        course.run()
        write_until_full(course)  # so the run is far larger than the reserve
        assert course.request("POST", "/people", json={"login": "x" * 20}).status_code == 503
        assert health(course).status_code == 503
        if way == "command":
            assert course.post("/prune", {"older_than_days": 14})["runs"] == 1
        elif way == "keep-days":
            course.arena.janitor.wake()
        if way != "restart":
            check_healed(course)
    if way == "restart":
        fill(disk)
        with server_thread(disk / "data") as course:
            assert course.post("/prune", {"older_than_days": 14})["runs"] == 1
            check_healed(course)
    with closing(sqlite3.connect(disk / "data/arena.db")) as opened:
        assert opened.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def check_healed(course):
    until(lambda: not course.get("/runs/1/games", limit=1) and health(course).status_code == 200)
    assert len(course.get("/runs/2/games")) == 2
    assert course.run()["status"] == "finished"


def test_without_a_reserve_the_start_names_the_cause_and_a_little_room_is_enough(disk, tmp_path):
    with server_thread(disk / "data") as course:
        course.create(games=40)
        old_run(course, 12)
    Path(disk / "data/arena.db-reserve").unlink()
    fill(disk)
    started = arena("serve", "--port", "0", "--data", disk / "data", cwd=tmp_path)
    told = " ".join(started.stderr.split())
    assert (started.returncode, "is full" in told, "arena admin prune" in told) == (2, True, True), told
    assert "is full" in " ".join(arena("doctor", "--data", disk / "data", cwd=tmp_path).stdout.split())

    os.truncate(disk / "other", (disk / "other").stat().st_size - 2 * MB)
    with server_thread(disk / "data") as course:
        assert course.post("/prune", {"older_than_days": 14}) == {"runs": 1, "games": 40}


def test_what_a_prune_frees_counts_as_room(tmp_path, database_url):
    with server_thread(tmp_path / "data", database_url) as course:
        course.create(games=2)
        old_run(course, 4)
        course.run()  # or PostgreSQL would cut the file short
        old_run(course, 1)
        with course.arena.database.write() as session:
            session.get_one(Run, 3).ended_at = now()
        assert course.arena.database.reusable_bytes() < MB / 2
        course.post("/prune", {"older_than_days": 14})
        assert 3 * MB < course.arena.database.reusable_bytes() < 4.5 * MB
