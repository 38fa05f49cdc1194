"""Jobs outlast their request and their server, and are done once."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest
from sqlalchemy import select, update

from server.course.jobs import Attempt, Interrupted
from server.store.database import Database
from server.store.models import Job
from server.upkeep import jobs
from server.upkeep.backup import restore_backup, write_backup
from server.upkeep.scratch import scratch_folder
from tests.support.servers import ADMIN_TOKEN, arena, server_process, server_thread, until


def ask_and_hang_up(course, method, path, body=None):
    before = len(course.get("/jobs"))
    headers = {"Authorization": f"Bearer {ADMIN_TOKEN}", "Content-Type": "application/json"}
    with closing(HTTPConnection("127.0.0.1", course.port)) as connection:
        connection.request(method, f"/api/v1{path}", body and json.dumps(body), headers)
        until(lambda: len(course.get("/jobs")) > before)


def statuses(course):
    return [job["status"] for job in course.get("/jobs")]


def test_jobs_go_on_after_their_server_is_killed(tmp_path):
    data = tmp_path / "data"
    with server_process(data) as course, closing(Database(data / "arena.db")) as database, database.sole_worker("jobs"):
        course.create(games=1)
        course.entrant("zelda")
        run = course.run()["id"]
        course.create("gone")
        ask_and_hang_up(course, "POST", "/prune", {"older_than_days": 0})
        ask_and_hang_up(course, "DELETE", "/people/zelda")
        ask_and_hang_up(course, "DELETE", "/competitions/gone")
        ask_and_hang_up(course, "POST", "/backup")
        assert course.get("/log")[0]["action"] == "started job 4: take a backup"
        course.process.kill()
        course.process.wait()
        with database.write() as session:  # as a server leaves the job that it was doing
            session.execute(update(Job).where(Job.id == 1).values(status="running", attempts=1))
    with server_thread(data) as course:
        (tmp_path / "copy.db").write_bytes(course.request("GET", "/jobs/4/file").content)
        until(lambda: statuses(course) == ["finished"] * 4)
        assert course.get(f"/runs/{run}/games") == course.get("/people") == []
        listed = arena("admin", "jobs", "--json", cwd=tmp_path, ARENA_URL=course.url, ARENA_TOKEN=ADMIN_TOKEN)
        assert [job["kind"] for job in json.loads(listed.stdout)["jobs"]] == ["backup", "delete", "erase", "prune"]
    with closing(sqlite3.connect(tmp_path / "copy.db")) as copy:
        assert copy.execute("SELECT name FROM competitions").fetchall() == [("c",)]
    assert b"zelda" not in (tmp_path / "copy.db").read_bytes()


def test_two_servers_share_a_removal_and_take_nothing_new_for_it(tmp_path, database_url, monkeypatch):
    monkeypatch.setattr(jobs, "REPLY_SECONDS", 0)
    with server_thread(tmp_path / "one", database_url) as one, server_thread(tmp_path / "two", database_url) as two:
        one.create()
        token = one.entrant("ann")
        one.entrant("bo")
        with one.arena.database.sole_worker("jobs") as held:
            assert held
            for path in ("/competitions/c", "/people/ann"):
                replies = [each.request("DELETE", path) for each in (one, two)]
                job = one.get("/jobs")[0]["id"]
                assert [(each.status_code, each.json()["job"]) for each in replies] == [(202, job)] * 2
            for method, path, body in [
                ("POST", "/competitions/c/runs", {}),
                ("PATCH", "/competitions/c", {"closed": False}),
                ("PATCH", "/people/bo", {"team": "Ants", "competition": "c"}),
                ("PATCH", "/people/ann", {"withdrawn": False}),
                ("POST", "/people/ann/token", None),
            ]:
                refused = two.request(method, path, json=body)
                assert (refused.status_code, "is being" in refused.text) == (409, True), (path, refused.text)
            assert two.request("GET", "/me", token).status_code == 401
            assert two.get("/competitions") == []
            assert statuses(two) == ["queued"] * 2
        for each in (one, two):
            each.arena.jobs.wake()
        until(lambda: statuses(two) == ["finished"] * 2)
        with two.arena.database.read() as session:
            assert session.scalars(select(Job.attempts)).all() == [1, 1]
        for each in (one, two):  # each gets its own file, though they share no disk
            assert each.request("POST", "/backup").content.startswith(b"SQLite format 3")


def test_an_attempt_that_was_taken_over_cannot_write(course):
    course.post("/prune", {"older_than_days": 0})
    with course.arena.database.read() as session:
        stale = Attempt(course.arena.database, session.get_one(Job, 1), lambda: False)
    with course.arena.database.write() as session:
        session.get_one(Job, 1).attempts += 1
    with pytest.raises(Interrupted), stale.write():
        pass


def test_a_failed_job_says_why(course, tmp_path):
    (tmp_path / "data/downloads/backup-1.db/in-the-way").mkdir(parents=True)
    failed = course.request("POST", "/backup")
    assert (failed.status_code, "job 1 failed" in failed.text, "directory" in failed.text) == (503, True, True)
    assert course.get("/jobs/1")["status"] == "failed"
    assert course.request("GET", "/jobs/2").status_code == 404


def test_a_command_follows_a_long_job(course, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "REPLY_SECONDS", 0)
    answered, wait = [], course.arena.jobs.wait
    monkeypatch.setattr(course.arena.jobs, "wait", lambda job: answered.append(wait(job)) or answered[-1])
    staff = {"cwd": tmp_path, "ARENA_URL": course.url, "ARENA_TOKEN": ADMIN_TOKEN}
    with ThreadPoolExecutor(1) as thread, course.arena.database.sole_worker("jobs"):
        command = thread.submit(arena, "admin", "prune", "--json", **staff)
        until(lambda: answered)
    done = command.result()
    assert (json.loads(done.stdout), "job 1" in done.stderr) == ({"runs": 0, "games": 0}, True)
    assert statuses(course) == ["finished"]


def test_erasing_removes_the_server_s_backups_but_not_staff_s_own(course, tmp_path):
    data = tmp_path / "data"
    course.entrant("zelda")
    course.request("POST", "/backup")
    for name in ("backup-k1lled_x", ".backup-k1lled_y", "backup-20260901"):
        (data / name).mkdir(mode=0o700)
        (data / name / "backup.db").write_text("zelda")
    with scratch_folder(tmp_path) as in_use:
        (in_use / "backup.db").touch()
        with scratch_folder(tmp_path):
            assert (in_use / "backup.db").exists()
    course.call("DELETE", "/people/zelda")
    holding = [file for file in data.rglob("*") if file.is_file() and b"zelda" in file.read_bytes()]
    assert holding == [data / "backup-20260901/backup.db"]
    assert course.request("GET", "/jobs/1/file").status_code == 404


def test_a_restored_course_uses_no_id_again(tmp_path, postgres):
    """From SQLite to PostgreSQL and back, each time after the newest run was deleted."""
    ids, file = [], None
    for number, url in enumerate([None, postgres.new_database(), None]):
        with server_thread(tmp_path / str(number), url) as course:
            if file:
                restore_backup(file, course.arena.database, tmp_path)
            course.create(games=1)
            ids.append(course.run()["id"])
            course.call("DELETE", "/competitions/c")
            write_backup(course.arena.database, file := tmp_path / f"{number}.db")
    assert ids == [1, 2, 3]
