import os

import pytest

from server.sandbox.support import SandboxOptions, sandbox_problem
from server.sandbox.worker.launcher import Launcher


@pytest.fixture(scope="session")
def sandbox():
    if problem := sandbox_problem():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(problem)


@pytest.fixture(scope="module")
def launcher(sandbox):
    with Launcher(SandboxOptions()) as launcher:
        yield launcher


@pytest.fixture(scope="module")
def unsafe_launcher(sandbox):
    with Launcher(SandboxOptions(unsafe=True)) as launcher:
        yield launcher
