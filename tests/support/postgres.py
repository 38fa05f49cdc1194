"""A real, throwaway PostgreSQL on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.support.servers import free_port


def _programs():
    on_path = shutil.which("pg_ctl")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    if not found:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("PostgreSQL isn't installed: apt-get install postgresql")
    return found[-1].parent


class Postgres:
    def __init__(self, programs, folder):
        self.port = free_port()
        self._programs = programs
        self._folder = folder
        self.data = folder / "data"
        self._numbers = itertools.count(1)
        self._spare = []
        self._account = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "postgres")
            self._account = {"user": "postgres", "group": "postgres", "extra_groups": []}
        self._run("initdb", "--username=arena", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        with (folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\n")
            settings.write("unix_socket_directories = ''\nfsync = off\nshared_buffers = 32MB\n")
            settings.write("full_page_writes = off\nwal_init_zero = off\njit = off\n")

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self._folder / "data", *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, check=False, **self._account)
        log = self._folder / "log"
        assert done.returncode == 0, done.stderr + (log.read_text() if log.exists() else "")

    def _url(self, name):
        return f"postgresql://arena@127.0.0.1:{self.port}/{name}"

    @property
    def running(self):
        return (self._folder / "data" / "postmaster.pid").exists()

    def start(self):
        self._run("pg_ctl", "--wait", "--log", self._folder / "log", "start")

    def stop(self):
        """Cut every connection and stop. `start` brings back the same data on the same port."""
        self._run("pg_ctl", "--wait", "--mode=fast", "stop")

    def new_database(self):
        """The address of an empty database."""
        name = f"arena_{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    @contextmanager
    def lent_database(self):
        """The same, but it is emptied and used again, since making and deleting its hundreds of files is slow."""
        url = self._spare.pop() if self._spare else self.new_database()
        yield url
        with psycopg.connect(url, autocommit=True) as connection:
            others = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
            connection.execute(f"SELECT pg_terminate_backend(pid) FROM ({others}) AS others")
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        self._spare.append(url)


@contextmanager
def postgres_server():
    programs = _programs()
    # Not under pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="arena-postgres-") as folder:
        server = Postgres(programs, Path(folder))
        try:
            server.start()
            yield server
        finally:
            if server.running:
                server.stop()
