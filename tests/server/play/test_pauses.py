"""A real server stands still for longer than a turn, a game's time and a lease, as it does for a snapshot."""

import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.support.gates import Gate
from tests.support.live_agents import Steered, answer, faults_by_name
from tests.support.processes import pause, thinking
from tests.support.servers import server_process, until
from tests.support.uploads import create, needs_sandbox, send, source

# The second thread shows the test that the agent is in its turn.
THINKS = "import threading; t = threading.Timer(600, int); t.start(); {}\n        t.cancel(); t.join()"


def serve(tmp_path):
    return server_process(tmp_path / "data", "--workers", "1", ARENA_LEASE_SECONDS="1")


@needs_sandbox
def test_a_pause_costs_a_hosted_agent_neither_its_trial_nor_its_final(tmp_path):
    with serve(tmp_path) as course, ThreadPoolExecutor(1) as thread:
        server = psutil.Process(course.process.pid)
        create(course, limits={"wall_seconds": 3})
        gate = Gate(tmp_path)
        with gate.closed():
            trial = thread.submit(send, course, course.entrant("ann"), source("ann", THINKS.format(gate.line)))
            until(lambda: thinking(server))
            pause(server, 3.5)
        assert trial.result().json()["verdict"] == "accepted"
        with gate.closed():
            run = course.start(games=3, final=True)
            until(lambda: thinking(server))
            pause(server, 3.5)
        assert faults_by_name(course.ended(run)) == {}
        assert course.log.read_text().count("run started") == 1


def test_a_pause_costs_a_live_agent_nothing(tmp_path):
    with serve(tmp_path) as course:
        course.create(games=2, limits={"turn_seconds": 2, "waiting_seconds": 3}, settings={"players": 3})
        ann = Steered(course, "ann")
        run = course.start()
        turns = ann.turns()
        pause(psutil.Process(course.process.pid), 4.6)
        time.sleep(0.2)  # so that the run looks at its deadlines before the answers come
        assert ann.exchange(map(answer, turns))["ignored"] == []
        ann.play(2)
        assert faults_by_name(course.ended(run)) == {}
