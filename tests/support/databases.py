"""For folders whose tests run on SQLite and on PostgreSQL: their conftest takes this `course`."""

import pytest

from tests.support.clocks import time_agents_by_hand
from tests.support.servers import server_thread


@pytest.fixture
def course(tmp_path, database_url):
    with server_thread(tmp_path / "data", database_url) as course:
        time_agents_by_hand(course)  # so that none is late because the machine is slow
        yield course
