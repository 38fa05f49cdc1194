import pytest

from tests.support.clocks import time_agents_by_hand
from tests.support.servers import server_thread


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One server for a file's tests, with the competition `c` and the token of the entrant `.ann`."""
    with server_thread(tmp_path_factory.mktemp("data")) as course:
        time_agents_by_hand(course)
        course.create()
        course.ann = course.entrant("ann")
        course.document = course.http.get(f"{course.url}/openapi.json").json()
        yield course
