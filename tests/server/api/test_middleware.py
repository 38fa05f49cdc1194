"""What is refused before it can cost anything."""

import asyncio
import json
import logging
import resource
import socket
import subprocess
import time
from contextlib import ExitStack, closing
from functools import partial

import pytest
from sqlalchemy import text

from server import logs
from server.api import public
from server.middleware import connections
from tests.server.web.support.visitors import session_of
from tests.support import commands
from tests.support.network import socks_proxy
from tests.support.servers import ADMIN_TOKEN, arena, server_process, server_thread


def connect(course):
    return closing(socket.create_connection(("127.0.0.1", int(course.url.rpartition(":")[2])), timeout=30))


def status_of_the_head_alone(course, path, size, header):
    """No byte of the body is sent, so an answer shows that none was waited for."""
    with connect(course) as line:
        head = f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {size}\r\n{header}\r\n"
        line.sendall(f"{head}Content-Type: multipart/form-data; boundary=x\r\n\r\n".encode())
        return int(line.recv(100).split()[1])


def test_a_body_is_not_read_for_the_wrong_person_or_past_its_route_s_limit(tmp_path):
    with server_thread(tmp_path) as course:
        student, ta = course.entrant("ann"), course.entrant("tia", staff=True, role="ta")
        for path, size, header, expected in [
            ("/api/v1/competitions", 39_000_000, f"Authorization: Bearer {student}", 403),
            ("/api/v1/competitions", 100, f"Authorization: Bearer {student}", 403),
            ("/api/v1/people", 100, "Authorization: Bearer wrong", 401),
            ("/api/v1/people", 300_000, f"Authorization: Bearer {ADMIN_TOKEN}", 413),
            ("/api/v1/competitions/c/turns", 3_000_000, f"Authorization: Bearer {student}", 413),
            ("/api/v1/link-requests", 300_000, "Accept: */*", 413),
            ("/staff/competitions", 39_000_000, f"Cookie: arena_session={session_of(course.url, student)}", 403),
            ("/api/v1/competitions", 39_000_000, f"Authorization: Bearer {ta}", 403),
            ("/staff/competitions", 39_000_000, f"Cookie: arena_session={session_of(course.url, ta)}", 403),
            ("/me/c/submissions", 39_000_000, "Cookie: arena_session=wrong", 303),
        ]:
            assert status_of_the_head_alone(course, path, size, header) == expected, path


@pytest.mark.parametrize(
    "half",
    [b"", b"GET /health HTT", b"POST /api/v1/link-requests HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{"],
)
def test_a_half_sent_request_is_dropped_and_an_idle_connection_is_not(tmp_path, monkeypatch, half):
    with server_thread(tmp_path) as course, connect(course) as stalled, connect(course) as idle:
        whole = b"HEAD /static/icon.svg HTTP/1.1\r\nHost: x\r\n\r\n"
        stalled.sendall(half)
        idle.sendall(whole)
        assert b" 200 " in idle.recv(10_000)  # so the server has also taken the earlier connection
        monkeypatch.setattr(asyncio.BaseEventLoop, "time", lambda _: time.monotonic() + connections.WINDOW_SECONDS)
        assert stalled.recv(100) == b""
        idle.sendall(whole)
        assert b" 200 " in idle.recv(10_000)


def test_health_outlasts_more_half_sent_requests_than_there_are_descriptors(tmp_path, monkeypatch):
    limited = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (200, 400))
    monkeypatch.setattr(commands, "_parents", [])  # a fresh interpreter, to have the limit from its start
    monkeypatch.setattr(subprocess, "Popen", partial(subprocess.Popen, preexec_fn=limited))
    with server_process(tmp_path / "data") as course, ExitStack() as stack:
        assert resource.prlimit(course.process.pid, resource.RLIMIT_NOFILE) == (400, 400)
        for _ in range(600):
            stack.enter_context(connect(course)).sendall(b"GET /hea")
        with connect(course) as line:
            line.sendall(b"GET /health HTTP/1.1\r\nHost: x\r\n\r\n")
            assert b" 200 " in line.recv(100)
        assert len(course.log.read_text().splitlines()) <= 2


def test_a_repeated_error_is_logged_once_and_then_counted(monkeypatch):
    repeats = logs._Repeats()
    records = [logging.makeLogRecord({"levelno": logging.ERROR, "msg": said}) for said in "aaaba"]
    assert [repeats.filter(each) for each in records[:4]] == [True, False, False, True]
    monkeypatch.setattr(logs, "_QUIET_SECONDS", 0)
    assert repeats.filter(records[4])
    assert records[4].repeated == 2


def test_a_mistake_in_a_query_is_no_outage_and_leaves_its_traceback(tmp_path, monkeypatch, caplog):
    with server_thread(tmp_path) as course:
        monkeypatch.setattr(public.leaderboard, "run_detail", lambda session, _: session.execute(text("SELECT no")))
        response = course.request("GET", "/runs/1")
    assert (response.status_code, response.json()["error"]["code"]) == (500, "internal")
    assert "Traceback" in caplog.text


@pytest.mark.parametrize("name", ["a%20b", "what?", "a#b"])
def test_the_database_is_in_the_data_folder_whatever_its_name(tmp_path, name):
    with server_thread(tmp_path / name) as course:
        course.create()
    assert [path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.db")] == [f"{name}/arena.db"]
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("scheme", ["socks5", "socks", "socks4"])
def test_commands_go_through_a_desktop_s_socks_proxy(tmp_path, monkeypatch, scheme):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with server_thread(tmp_path / "data") as course, socks_proxy(course.url) as (port, asked):
        course.create()
        own = {
            "ARENA_URL": "http://arena.test",
            "ARENA_TOKEN": ADMIN_TOKEN,
            "ALL_PROXY": f"{scheme}://127.0.0.1:{port}",
        }
        done = arena("admin", "competition", "list", "--json", cwd=tmp_path, **own)
    if scheme == "socks4":
        assert "or set NO_PROXY=arena.test" in done.stdout + done.stderr
    else:
        assert json.loads(done.stdout)["competitions"][0]["name"] == "c"
        assert asked == ["arena.test"]
