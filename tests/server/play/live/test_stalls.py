"""The server's own delays are never charged to a live entrant."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sample_agents import Truthful
from server.play.live.lobby import ServingClock
from tests.server.games.written import KUHN
from tests.support.live_agents import Steered, faults_by_name, playing
from tests.support.servers import server_process, server_thread, until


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


@pytest.mark.slow
def test_a_turn_that_the_server_is_too_busy_to_send_loses_no_time(tmp_path):
    """Twenty answers come at once, and playing them takes 4 seconds. An agent's first open turn has 2."""
    file, move = tmp_path / "slow_poker.py", "        (move,) = actions.values()\n"
    file.write_text(KUHN.read_text().replace(move, f"{move}        __import__('time').sleep(0.2)\n"))
    assert "sleep" in file.read_text()

    def pass_at_once(agent):
        turns = []
        while len(agent.ended) < 20:
            turns = agent.exchange([{"turn": turn["id"], "action": "pass"} for turn in turns], wait=20)["turns"]

    with server_process(tmp_path / "data", "--workers=1", ARENA_GAMES=str(file)) as course:
        course.create(game="kuhn-poker", games=10, limits={"turn_seconds": 1})
        agents = [Steered(course, "ann"), Steered(course, "bob")]
        with ThreadPoolExecutor(2) as threads:
            played = threads.map(pass_at_once, agents)
            run = course.start()
            list(played)
        assert faults_by_name(course.ended(run)) == {}
