import pytest

from tests.support.servers import server_thread


@pytest.fixture
def course(tmp_path, database_url):
    with server_thread(tmp_path / "data", database_url) as course:
        yield course
