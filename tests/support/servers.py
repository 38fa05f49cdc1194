"""Real servers and real commands for tests and benchmarks."""

import os
import re
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
from pydantic import SecretStr

from server.app import Server, listen
from server.arena import Arena
from server.config import Config
from tests.support import sharing
from tests.support.commands import Command

ADMIN_TOKEN = "the-staff-token-of-the-tests"


def until(condition, seconds=60):
    """Wait for a condition and return its value. The limit only keeps a broken test from hanging."""
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        assert waited < seconds, "the condition never came true"
        time.sleep(min(0.01 + waited / 4, 0.1))  # asking often would take a core from what is awaited
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def environment(folder, **variables):
    """The environment of a user whose saved login lives in `folder`."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("ARENA_")}
    return inherited | {"XDG_CONFIG_HOME": str(folder / ".config")} | variables


def arena(*arguments, cwd, stdin="", **variables):
    env = environment(cwd, **variables)
    with tempfile.TemporaryDirectory() as logs, closing(Command(arguments, f"{logs}/arena", cwd, env)) as command:
        return subprocess.CompletedProcess(arguments, command.finish(stdin), command.out, command.err)


class Course:
    """A running server, as staff see it. Paths are below /api/v1."""

    def __init__(self, url):
        self.url = url
        self.http = httpx.Client(base_url=f"{url}/api/v1", timeout=90, trust_env=False, verify=False)

    def request(self, method, path, token=ADMIN_TOKEN, **options):
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | options.pop("headers", {})
        return self.http.request(method, path, headers=headers, **options)

    def call(self, method, path, token=ADMIN_TOKEN, **options):
        response = self.request(method, path, token, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def get(self, path, token=ADMIN_TOKEN, **query):
        return self.call("GET", path, token, params=query)

    def post(self, path, body=None, token=ADMIN_TOKEN):
        return self.call("POST", path, token, json=body)

    def create(self, name="c", game="adx-two-day", **fields):
        return self.post("/competitions", {"name": name, "game": game, "schedule": None} | fields)

    def entrant(self, login, **fields):
        return self.post("/people", {"login": login} | fields)["token"]

    def start(self, name="c", **fields):
        return self.post(f"/competitions/{name}/runs", fields)["id"]

    def ended(self, run_id, seconds=150):
        until(lambda: self.get(f"/runs/{run_id}")["status"] not in ("queued", "running"), seconds)
        return self.get(f"/runs/{run_id}")

    def run(self, name="c", **fields):
        return self.ended(self.start(name, **fields))


@contextmanager
def server_thread(data, database_url=None, **settings):
    """A server in this process; its `.arena` gives the parts. Quick to start, but it can't be killed."""
    url = database_url and SecretStr(database_url)
    config = Config.model_construct(data=data, database_url=url, admin_token=SecretStr(ADMIN_TOKEN), **settings)
    sharing.stop_waiting_for_the_disk()
    pool = None if config.scheduler else sharing.LentPool(config.workers)
    server = Server(Arena(config, pool), listen("127.0.0.1", 0))
    server.app.state.chart_cache.drawing_pool = sharing.drawing_pool()
    sharing.reuse_routes(server.app)
    sharing.reuse_statements(server.arena.database)
    thread = threading.Thread(target=server.serve_forever, daemon=True)
    thread.start()
    course = Course(server.url)
    course.arena = server.arena
    try:
        until(lambda: server.started)
        yield course
    finally:
        course.http.close()
        server.should_exit = True
        thread.join()


@contextmanager
def server_process(data, *flags, port=0, **variables):
    """`arena serve` as a child; it has `.process`, `.port` and `.log`, the file that takes its stderr."""
    data.mkdir(parents=True, exist_ok=True)
    logs = data.parent / f"{data.name}-{time.monotonic_ns()}"
    env = environment(data.parent, **{"ARENA_ADMIN_TOKEN": ADMIN_TOKEN} | variables)
    with closing(Command(["serve", "--port", port, "--data", data, *flags], logs, Path.cwd(), env)) as command:
        process, address = command.process, re.compile(r"http://\S+:(\d+)\s")
        try:
            until(lambda: process.poll() is not None or address.search(command.out))
            found = address.search(command.out)
            assert found, command.err
            course = Course(found[0].strip())
            course.process, course.port, course.log = process, int(found[1]), command.err_file
            with course.http:
                course.get("/competitions")
                yield course
        finally:
            process.terminate()
            process.wait(30)
