"""The commands, settings and health checks of docker-compose.yml, as plain processes on loopback."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.deployment.compose import SERVICES, settings
from tests.server.play.cluster.nodes import family, started, stop_cleanly
from tests.support.postgres import postgres_server
from tests.support.servers import ADMIN_TOKEN, Course, environment, free_port, until
from tests.support.uploads import create, enter, needs_sandbox

pytestmark = needs_sandbox


class Deployment:
    """Only hosts, ports and paths differ from the file's."""

    def __init__(self, folder, database_url, given):
        self.folder, self.given = folder, given
        self.database, web, dask = urlsplit(database_url), free_port(), free_port()
        self.url = f"http://127.0.0.1:{web}"
        self.changes = {
            "0.0.0.0": "127.0.0.1",
            "database:5432/arena": f"127.0.0.1:{self.database.port}{self.database.path}",
            "scheduler:8786": f"127.0.0.1:{dask}",
            "8786": str(dask),
            ":2252": f":{dask:04X}",
            "8000": str(web),
            "/data": str(folder / "data"),
            "/tls": str(folder / "tls"),
        }
        (folder / "tls").mkdir()  # a volume starts as an empty folder

    def here(self, text):
        return re.sub("|".join(map(re.escape, self.changes)), lambda match: self.changes[match[0]], text)

    def variables(self, name):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        own = {key: self.here(value) for key, value in settings(name, self.given).items()}
        return own | {"PATH": path, "PGPORT": str(self.database.port), "no_proxy": "127.0.0.1"}

    def start(self, name):
        return started(self.folder, [*map(self.here, SERVICES[name]["command"])], **self.variables(name))

    def healthy(self, name):
        command = map(self.here, SERVICES[name]["healthcheck"]["test"][1:])
        env = environment(self.folder, **self.variables(name))
        return subprocess.run([*command], env=env, capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.mark.parametrize("cluster", [False, True], ids=["default", "cluster"])
def test_a_run_is_played(tmp_path, postgres, cluster):
    given = {"POSTGRES_PASSWORD": "p@ss/word", "ARENA_ADMIN_TOKEN": ADMIN_TOKEN}
    if cluster:
        given["ARENA_SCHEDULER"] = "tls://scheduler:8786"
    deployment, nodes = Deployment(tmp_path, postgres.new_database(), given), {}
    assert deployment.healthy("database")
    for _ in range(2 if cluster else 0):  # it runs again at every `up`
        with deployment.start("certificates") as once:
            assert once.process.wait() == 0, once.log.read_text()

    with ExitStack() as stack:
        for name in ["scheduler", "worker", "server"] if cluster else ["server"]:
            assert not deployment.healthy(name)
            node = nodes[name] = stack.enter_context(deployment.start(name))
            node.wait_for({"scheduler": "Scheduling on", "worker": "worker joined", "server": "Serving on"}[name])
            until(lambda name=name: deployment.healthy(name))
        course = Course(deployment.url)
        with course.http:
            create(course)
            enter(course, "ann")
            run = course.run()
            assert [(row["games"], row["faults"]) for row in run["standings"]] == [(6, 0)] * 3
            assert course.get("/competitions/c/leaderboard", token=None)["standings"] == run["standings"]
        assert not (tmp_path / "data" / "arena.db").exists()
        assert (len(family(nodes["server"])) == 1) == cluster  # local workers are its children
        for node in reversed(nodes.values()):
            stop_cleanly(node)
