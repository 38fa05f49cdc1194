import json
import resource
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest
from sqlalchemy import select

from agent_sdk import UsageError
from server.store.database import Database
from server.store.models import Archive, Base, Person
from server.upkeep.backup import restore_backup, write_backup
from tests.support.commands import ARENA
from tests.support.gates import PATIENT, Gate
from tests.support.servers import ADMIN_TOKEN, arena, environment, server_thread, until
from tests.support.uploads import create, enter, needs_sandbox, send, source


def contents(url):
    with closing(Database(url)) as database, database.read() as session:
        tables = [table for table in Base.metadata.sorted_tables if table.name != "jobs"]  # a backup is one itself
        return {table.name: session.execute(select(table).order_by(*table.primary_key)).all() for table in tables}


def admin(folder, *arguments, **variables):
    done = arena("admin", *arguments, "--json", cwd=folder, **variables)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def empty(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path / 'arena.db'}")) as database:
        database.migrate()
        yield database


@needs_sandbox
def test_a_course_moves_to_postgresql_and_back_and_goes_on(tmp_path, postgres):
    def back_up_during_a_run(course, file):
        with gate.closed():
            run = course.start(seed=7)
            gate.let_pass_until(lambda: course.get(f"/runs/{run}")["played"])
            (tmp_path / file).write_bytes(course.request("POST", "/backup").content)
        with closing(sqlite3.connect(tmp_path / file)) as copy:
            status, played = copy.execute("SELECT status, played FROM runs WHERE id = ?", [run]).fetchone()
            (stored,) = copy.execute("SELECT count(*) FROM games WHERE run_id = ?", [run]).fetchone()
            assert (status, played) == ("running", stored)
        return run

    def go_on(course, run, newcomer):
        assert course.ended(run)["standings"] == standings
        assert course.request("GET", "/competitions/c/submissions/1/archive", ann).content == archive
        assert send(course, course.entrant(newcomer), "raise ValueError").json()["verdict"] == "rejected"

    gate, settings = Gate(tmp_path), {"workers": 1, "lease_seconds": 3}
    with server_thread(tmp_path / "first", **settings) as course:
        create(course, games=12, limits=PATIENT)
        ann = enter(course, "ann", f"print('नमस्ते'); {gate.line}")
        archive = course.request("GET", "/competitions/c/submissions/1/archive", ann).content
        run = back_up_during_a_run(course, "one.db")
        standings = course.ended(run)["standings"]
    url = postgres.new_database()
    admin(tmp_path, "restore", "one.db", "--data", "second", ARENA_DATABASE_URL=url)
    assert contents(url) == contents(f"sqlite:///{tmp_path / 'one.db'}")
    with server_thread(tmp_path / "second", url, **settings) as course:
        go_on(course, run, "bo")
        run = back_up_during_a_run(course, "two.db")
    admin(tmp_path, "restore", "two.db", "--data", "third")
    with server_thread(tmp_path / "third", **settings) as course:
        go_on(course, run, "cy")
        assert send(course, ann, source("again")).json()["version"] == 2
        assert course.run(games=3)["status"] == "finished"


def test_both_ways_of_backing_up_hold_everything(tmp_path, database_url):
    with server_thread(tmp_path / "data", database_url) as course:
        course.create(games=2)
        course.entrant("ann")
        course.run()
        admin(tmp_path, "backup", "http.db", ARENA_URL=course.url, ARENA_TOKEN=ADMIN_TOKEN)
        admin(tmp_path, "backup", "direct.db", "--data", "data", ARENA_DATABASE_URL=database_url)
        until(lambda: not list(tmp_path.rglob("*backup-*")))
    assert stat.S_IMODE((tmp_path / "http.db").stat().st_mode) == 0o600
    admin(tmp_path, "restore", "http.db", "--data", "new")
    assert len(contents(database_url)["games"]) == 2
    for file in ("direct.db", "new/arena.db"):
        assert contents(f"sqlite:///{tmp_path / file}") == contents(database_url)


@pytest.mark.parametrize(
    "spoil", [lambda _: b"", lambda _: b"login,name\n" * 99, lambda whole: whole[:20_000]], ids=["empty", "text", "cut"]
)
def test_a_bad_file_is_refused(tmp_path, empty, spoil):
    write_backup(empty, file := tmp_path / "backup.db")
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(UsageError, match=r"backup\.db is damaged, or is not a backup"):
        restore_backup(file, empty, tmp_path)


def test_a_restore_never_replaces_a_course(tmp_path, empty):
    write_backup(empty, tmp_path / "backup.db")
    with empty.write() as session:
        session.add(Person(login="ann", folded_login="ann"))
    with pytest.raises(UsageError, match="already holds a course"):
        restore_backup(tmp_path / "backup.db", empty, tmp_path)
    with empty.read() as session:
        assert session.scalar(select(Person.login)) == "ann"


def test_a_backup_that_does_not_fit_fails_and_leaves_no_file(tmp_path, empty):
    with empty.write() as session:
        session.add(Archive(digest="large", content=bytes(1_000_000)))
    write_backup(empty, whole := tmp_path / "whole.db")
    room = whole.stat().st_size - 4096  # all but the last page
    command = [*ARENA, "admin", "backup", "cut.db", "--data", "."]
    with subprocess.Popen(command, cwd=tmp_path, env=environment(tmp_path), stderr=subprocess.PIPE, text=True) as child:
        resource.prlimit(child.pid, resource.RLIMIT_FSIZE, (room, room))
        errors = child.stderr.read()
    assert (child.returncode, "disk" in errors, "Traceback" in errors) == (2, True, False), errors
    assert not (tmp_path / "cut.db").exists()
