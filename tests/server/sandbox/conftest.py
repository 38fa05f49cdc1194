import os

import pytest

from server.sandbox.host import Host
from server.sandbox.support import SandboxOptions, sandbox_problem


@pytest.fixture(scope="session")
def sandbox():
    if problem := sandbox_problem():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(problem)


@pytest.fixture(scope="module")
def host(sandbox):
    with Host(SandboxOptions()) as host:
        yield host


@pytest.fixture(scope="module")
def unsafe_host(sandbox):
    with Host(SandboxOptions(unsafe=True)) as host:
        yield host
