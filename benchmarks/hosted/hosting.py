"""What hosting an agent costs in CPU time.

Run it as `python -m benchmarks.hosted.hosting`. Linux only. Exits 1 on a missed target.
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import psutil

from agent_sdk.games import Chance
from agent_sdk.games.registry import named_game
from benchmarks.hosted.uploads import AGENT
from server.sandbox.support import SandboxOptions
from server.sandbox.worker import helper as helper_module
from server.sandbox.worker.jobs import play_on
from server.sandbox.worker.launcher import Launcher
from tests.server.sandbox.jobs import job_for

ROUNDS, GAMES, REPEATS = 5000, 30, 7
MOVE_TARGET, SEAT_TARGET = 3, 2
TIT_FOR_TAT = """
from agent_sdk import MatrixAgent
class Mine(MatrixAgent):
    def get_action(self):
        return self.history[-1].opponent_action if self.history else 0
"""
ECHO = r"""
import json, sys
for line in sys.stdin.buffer:
    json.loads(line)
    sys.stdout.buffer.write(json.dumps({"action": 0}).encode() + b"\n")
    sys.stdout.buffer.flush()
"""
EMPTY_HELPER = "import os, server.sandbox.child.helper as h; h._become_child = lambda *_: os._exit(0); h.main()"


def cpu_seconds():
    """Of this process and all below it, living or reaped."""
    total = time.process_time()
    for child in psutil.Process().children(recursive=True):
        try:
            total += time.clock_gettime((~child.pid << 3) | 2) + sum(child.cpu_times()[2:4])
        except (OSError, psutil.NoSuchProcess):
            continue
    return total


def cost(work, count):
    time.sleep(0.05)
    before = cpu_seconds()
    work()
    time.sleep(0.05)  # for the last children to end
    return (cpu_seconds() - before) / count


def judge(what, unit, scale, ours, bare, target):
    times = [(ours(), bare()) for _ in range(REPEATS)]
    own, other = (min(column) * scale for column in zip(*times, strict=True))
    ratio = own / other
    verdict = "met" if ratio <= target else "MISSED"
    print(f"{what}: {own:.1f} {unit} against {other:.1f}, or {ratio:.2f} times; target {target} {verdict}")
    return ratio <= target


def played(launcher, job, games):
    play_on(launcher, job)

    def work():
        for _ in range(games):
            assert not play_on(launcher, replace(job, archives={})).played.feedback

    return work


def moves(launcher):
    game = named_game("prisoners-dilemma", {"rounds": ROUNDS})
    state = game.start(Chance("0", 2))
    state.play({0: 0, 1: 0})
    question = {"observation": game.dump_observation(state.observe(0))}
    hosted = played(launcher, job_for([TIT_FOR_TAT] * 2, game, cpu_seconds=60, wall_seconds=60), 1)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", ECHO], **pipes) as one, subprocess.Popen(one.args, **pipes) as two:

        def bare():
            for echo in (one, two) * ROUNDS:
                os.write(echo.stdin.fileno(), json.dumps(question).encode() + b"\n")
                json.loads(os.read(echo.stdout.fileno(), 1 << 16))

        sides = (lambda: cost(hosted, 2 * ROUNDS)), (lambda: cost(bare, 2 * ROUNDS))
        return judge("A matrix move, over a bare JSON exchange", "µs", 1e6, *sides, MOVE_TARGET)


def seats(launcher):
    sources = [AGENT.format(number=number, hangs_from="float('inf')") for number in range(10)]
    hosted = played(launcher, job_for(sources, named_game("adx-two-day")), GAMES)
    with patch.object(helper_module, "_HELPER", ("-c", EMPTY_HELPER)), Launcher(SandboxOptions()) as empty:

        def bare():
            for _ in range(10 * GAMES):
                ours, theirs = os.pipe()
                helper = empty.helper(())
                helper.done_with(helper.fork([theirs] * 3, Path("/"), 1, 1))
                os.close(theirs)
                os.read(ours, 1)
                os.close(ours)

        sides = (lambda: cost(hosted, 10 * GAMES)), (lambda: cost(bare, 10 * GAMES))
        return judge("A two-day seat, over an empty fork of its helper", "ms", 1e3, *sides, SEAT_TARGET)


def main():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # both sides on one core, as a worker keeps a table
    with Launcher(SandboxOptions()) as launcher:
        return 0 if all([moves(launcher), seats(launcher)]) else 1


if __name__ == "__main__":
    sys.exit(main())
