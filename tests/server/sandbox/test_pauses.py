"""A pause costs an agent nothing, and earns it nothing."""

import os
import signal
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import psutil
import pytest

from server.sandbox.clock import Clock
from server.sandbox.errors import PlatformError
from server.sandbox.worker.process import play_job
from tests.server.sandbox.jobs import agent, job_for
from tests.support.processes import pause, thinking
from tests.support.servers import until

THREAD = "threading.Timer(60, int).start()\n"


@pytest.fixture(scope="module")
def worker(sandbox):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        yield pool, psutil.Process(pool.submit(os.getpid).result())


def begin(worker, body, **limits):
    """The future of a game in which the agent is now thinking."""
    pool, process = worker
    until(lambda: not thinking(process))
    game = pool.submit(play_job, job_for([agent(body), agent()], **limits))
    return game, until(lambda: thinking(process))


def test_the_clock_counts_only_the_start_of_a_gap():
    moments = iter([100, 101, 102.5, 110, 110, 109, 111])
    clock = Clock(2, lambda: next(moments))
    assert (clock.beat(), clock.now()) == (0, 102.5)
    assert (clock.now(), clock.beat(), clock.at_beat) == (103, 7, 103)
    assert (clock.beat(), clock.at_beat) == (0, 103)  # it never goes back
    assert clock.now() == 104


def test_an_agent_that_hangs_through_a_pause_still_times_out(worker):
    game, _ = begin(worker, THREAD + "time.sleep(60)", wall_seconds=3)
    pause(worker[1], 0.7)
    assert "3 s of waiting" in game.result()[0].played.feedback[0][0].message


def test_cpu_time_booked_in_a_pause_is_neither_charged_nor_given_away(worker):
    wait = "go = []; signal.signal(signal.SIGUSR2, lambda *_: go.append(1))\n{}while not go: time.sleep(0.01)\n"
    game, child = begin(worker, wait.format(THREAD) + "while time.process_time() < 0.5: pass", cpu_seconds=0.3)
    worker[1].suspend()
    try:
        until(lambda: worker[1].status() == psutil.STATUS_STOPPED)
        child.send_signal(signal.SIGUSR2)
        time.sleep(0.7)
        until(lambda: sum(child.cpu_times()) > 0.4)
    finally:
        worker[1].resume()
    with pytest.raises(PlatformError, match="stood still"):
        game.result()
