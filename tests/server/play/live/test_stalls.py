"""The server's own delays are never charged to a live entrant."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sample_agents import Truthful
from server.play.live.lobby import ServingClock
from tests.support.live_agents import playing
from tests.support.servers import server_thread, until


@pytest.fixture
def course(tmp_path, database_url):
    """With the server's own clock, since real delays are what is tested."""
    with server_thread(tmp_path / "data", database_url) as course:
        yield course


def test_the_clock_stands_still_while_the_event_loop_is_blocked():
    async def main():
        clock, readings = ServingClock(), []
        clock.keep_beating()
        start = clock.now()
        reader = threading.Timer(0.6, lambda: readings.append(clock.now()))
        reader.start()
        time.sleep(0.8)
        reader.join()
        await asyncio.sleep(0.3)
        return readings[0] - start, clock.now() - readings[0]

    with ThreadPoolExecutor(1) as thread:
        blocked, free = thread.submit(asyncio.run, main()).result()
    assert blocked <= 0.21
    assert free > 0


def test_a_write_that_has_to_wait_faults_nobody(course):
    course.create(games=600, limits={"turn_seconds": 1, "waiting_seconds": 600}, settings={"players": 3, "users": 100})
    with playing(course.url, course.entrant("ann"), Truthful):
        run = course.start()
        until(lambda: course.get(f"/runs/{run}")["total"])
        with course.arena.database.write():
            assert course.get(f"/runs/{run}")["status"] == "running"
            time.sleep(3)
        assert [row["faults"] for row in course.ended(run)["standings"]] == [0, 0, 0]
