"""Work that takes longer than the proxy waits, or than a lease lasts."""

import asyncio
import re
import sqlite3
import ssl
import threading
import time
from contextlib import closing
from datetime import timedelta

import httpx
import psutil
import pytest

from server.http import keep_alive
from server.http.backup_download import backup_file
from server.store.models import Run, now
from server.upkeep import backup, backup_files, jobs, prune
from server.web.visitor import SESSION, form_key
from tests.server.web.support.nginx import nginx
from tests.server.web.support.visitors import session_of
from tests.support.clocks import time_agents_by_hand
from tests.support.live_agents import Steered
from tests.support.servers import ADMIN_TOKEN, free_port, server_thread, until


def slowed(function):
    def slow(*arguments):
        time.sleep(3.5)  # longer than the proxy waits
        return function(*arguments)

    return slow


@pytest.mark.parametrize("soon", [0.1, 20])
def test_backup_and_prune_outlast_the_proxy_s_patience(tmp_path, monkeypatch, soon):
    monkeypatch.setattr(keep_alive, "SOON_SECONDS", soon)
    monkeypatch.setattr(jobs, "REPLY_SECONDS", soon)
    monkeypatch.setattr(backup, "_copy", slowed(backup._copy))
    monkeypatch.setattr(prune, "_drop_games", slowed(prune._drop_games))
    port, trust = free_port(), ssl._create_unverified_context()
    signed_in = {"headers": {"Authorization": f"Bearer {ADMIN_TOKEN}"}}
    with (
        server_thread(tmp_path / "data") as course,
        nginx(tmp_path / "nginx", port, course.url, proxy_read_timeout="3s"),
        httpx.Client(base_url=f"https://127.0.0.1:{port}/arena", verify=trust, trust_env=False, **signed_in) as staff,
    ):
        staff.cookies.set(SESSION, session_of(course.url, ADMIN_TOKEN))
        course.create(games=1)
        course.run()
        copy = staff.post("/api/v1/backup")
        if soon == 20:  # as if nothing were sent early
            assert copy.status_code == 504
            return
        (tmp_path / "copy.db").write_bytes(copy.content)
        with closing(sqlite3.connect(tmp_path / "copy.db")) as opened:
            assert opened.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert opened.execute("SELECT count(*) FROM games").fetchall() == [(1,)]
        pruning = staff.post("/api/v1/prune", json={"older_than_days": 0})
        assert (pruning.status_code, pruning.json()) == (202, {"runs": 1, "games": 1, "job": 2})
        until(lambda: course.get("/jobs/2")["status"] == "finished")

        course.run()
        fields = {"form_key": form_key(staff.cookies[SESSION]), "older_than_days": "0", "here": "staff"}
        question = staff.post("/staff/prune", data=fields, follow_redirects=True).text
        fields["confirmed"] = re.search(r'name="confirmed" value="(\w+)"', question)[1]
        monkeypatch.setattr(jobs, "REPLY_SECONDS", 20)
        answer = staff.post("/staff/prune", data=fields).text
        onward = re.search(r'url=\.\./(.*)"', answer)[1]
        assert "Pruned 1 game." in staff.get(onward).text
        assert staff.get("/staff/backup").content.startswith(b"SQLite format 3")
        assert not list((tmp_path / "data").glob("*backup-*"))


def test_old_games_are_pruned_by_themselves_where_staff_ask_for_it(course):
    runs = {}
    for name, keep in {"kept": None, "c": 7}.items():
        course.create(name, games=1, keep_days=keep)
        runs[name] = [course.run(name)["id"] for _ in range(4)]
    with course.arena.database.write() as session:
        for own in runs.values():
            for run, days in zip(own, (9, 8, 6, 30), strict=True):  # the last is on the leaderboard
                session.get_one(Run, run).ended_at = now() - timedelta(days=days)
    course.arena.janitor.wake()

    def games(name):
        return [len(course.get(f"/runs/{run}/games")) for run in runs[name]]

    until(lambda: games("c") == [0, 0, 1, 1])
    assert not prune.prune_expired(course.arena.database)
    assert games("kept") == [1, 1, 1, 1]


def test_a_slow_tick_does_not_let_a_lease_run_out(tmp_path, monkeypatch):
    with server_thread(tmp_path, lease_seconds=1) as course:
        time_agents_by_hand(course)
        course.create()
        agent, stuck, go_on = Steered(course, "ann"), threading.Event(), threading.Event()
        run = course.start()
        agent.turns()
        monkeypatch.setattr("server.schedule.scheduler.keep_calendars", lambda *_: stuck.set() or not go_on.wait())
        stuck.wait()
        beyond = now() + timedelta(seconds=1.5)

        def renewed():
            with course.arena.database.read() as session:
                return session.get_one(Run, run).lease_until > beyond

        try:
            until(renewed)
        finally:
            go_on.set()


def test_a_backup_that_nobody_waits_for_is_not_held_open(tmp_path, monkeypatch):
    monkeypatch.setattr(backup_files, "_KEPT_AFTER_DOWNLOAD", 600)
    with server_thread(tmp_path) as course:
        course.request("POST", "/backup").raise_for_status()
        unsent = asyncio.run(backup_file(course.arena, 1, {}))
        assert int(unsent.headers["Content-Length"]) > 0
        assert [file.path for file in psutil.Process().open_files() if file.path.endswith("backup-1.db")] == []
