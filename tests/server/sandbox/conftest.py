import pytest

from server.sandbox.support import SandboxOptions
from server.sandbox.worker.launcher import Launcher


@pytest.fixture(scope="module")
def launcher(sandbox):
    with Launcher(SandboxOptions()) as launcher:
        yield launcher


@pytest.fixture(scope="module")
def unsafe_launcher(sandbox):
    with Launcher(SandboxOptions(unsafe=True)) as launcher:
        yield launcher
