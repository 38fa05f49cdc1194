import gc
import os
import sys
from contextlib import nullcontext

import pytest

from agent_sdk.games import registry
from server.cli.lazy_group import importing
from server.sandbox.support import sandbox_problem
from tests.support.commands import forking
from tests.support.postgres import postgres_server
from tests.support.servers import server_thread

# A test is slow if it starts a server, a browser, the sandbox or a command. These imply the mark.
_SLOW_FIXTURES = {"course", "shared", "postgres", "browser", "sandbox"}
_SLOW_IMPORTS = {"server_thread", "server_process", "postgres_server", "arena", "Terminal", "subprocess"}


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of `make test-quick`")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _SLOW_FIXTURES.intersection(item.fixturenames) or _SLOW_IMPORTS.intersection(vars(item.module)):
            item.add_marker("slow")


def _refuse_slow_work(event, arguments):
    """Every server binds a socket, and the sandbox and the commands are Pythons of their own."""
    if event == "socket.bind" or (event == "subprocess.Popen" and arguments[0] == sys.executable):
        pytest.fail("a quick test may not start a server or a command; give it @pytest.mark.slow")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Python's own thresholds would have the garbage collector take a tenth of the tests' time."""
    gc.set_threshold(20_000)
    with importing():
        return (yield)


@pytest.fixture(scope="module", autouse=True)
def frozen_heap():
    """Or each full collection would search all that earlier files have left in caches."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def quick_run(pytestconfig):
    """Whether this is `make test-quick`, in which a test that lacks its mark fails."""
    if quick := pytestconfig.getoption("markexpr") == "not slow":
        sys.addaudithook(_refuse_slow_work)
    return quick


@pytest.fixture(scope="session", autouse=True)
def forked_commands(quick_run):
    with forking() if sys.platform == "linux" and not quick_run else nullcontext():
        yield


@pytest.fixture(scope="session")
def postgres():
    """Shared between tests. One that stops PostgreSQL needs a `postgres_server` of its own."""
    with postgres_server() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def database_url(request, tmp_path):
    """The address of an empty database, of each kind in turn."""
    if request.param == "postgres":
        with request.getfixturevalue("postgres").lent_database() as url:
            yield url
    else:
        yield f"sqlite:///{tmp_path / 'arena.db'}"


@pytest.fixture
def course(tmp_path):
    """A real server on loopback."""
    with server_thread(tmp_path / "data") as course:
        yield course


@pytest.fixture(scope="session")
def sandbox():
    if problem := sandbox_problem():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(problem)


@pytest.fixture(autouse=True)
def forget_opened_games():
    """A game file that one test opens must not be in the next one's catalogue."""
    yield
    registry._opened.clear()
