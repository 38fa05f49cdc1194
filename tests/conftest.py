import pytest

from tests.support.servers import server_thread


@pytest.fixture
def database_url(tmp_path):
    """The address of an empty database."""
    return f"sqlite:///{tmp_path / 'arena.db'}"


@pytest.fixture
def course(tmp_path):
    """A real server on loopback."""
    with server_thread(tmp_path / "data") as course:
        yield course
