import pytest

from tests.server.cli.terminal import Terminal


@pytest.fixture
def terminal(tmp_path, course):
    with Terminal(tmp_path / "student", course.url) as terminal:
        yield terminal
