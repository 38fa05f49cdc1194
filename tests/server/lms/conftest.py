import pytest

from tests.server.cli.terminal import Terminal
from tests.support.lms.canvas import Canvas
from tests.support.lms.moodle import Moodle
from tests.support.servers import ADMIN_TOKEN


@pytest.fixture
def canvas():
    with Canvas() as lms:
        yield lms


@pytest.fixture
def moodle():
    with Moodle() as lms:
        yield lms


@pytest.fixture(params=["canvas", "moodle"])
def lms(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def staff(tmp_path, course):
    with Terminal(tmp_path, course.url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN) as staff:
        yield staff
