"""Practices on a real server: `python -m benchmarks.hosted.practice`. Linux only. Exits 1 on a missed target."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from benchmarks.hosted.spare_time import trial_seconds
from benchmarks.hosted.uploads import AGENT, enter
from benchmarks.rankings.fairness import verdict
from server.sandbox.archive import pack
from tests.support.commands import ARENA
from tests.support.servers import environment, server_process

ENTRANTS, CROWD = 60, 30
TARGET_SECONDS, RUN_TARGET = 60, 1.2


def candidate(number):
    """It bids a tenth of an impression's worth more than the version of entrant `number`."""
    return AGENT.format(number=number + 10, hangs_from="float('inf')")


def ask(course, token, number, **query):
    archive = pack({"agent.py": candidate(number).encode()})
    return course.call("POST", "/competitions/c/practices", token, content=archive, params=query)["id"]


def ended(course, path):
    """It asks as often as `arena practice` does."""
    while (found := course.get(path))["status"] in ("queued", "running"):
        time.sleep(found["ask_again_in"])
    assert found["status"] == "finished", found
    return found


def alone(course, folder, token, number):
    Path(folder, "candidate.py").write_text(candidate(number))
    env = environment(folder, ARENA_URL=course.url, ARENA_TOKEN=token)
    start = time.perf_counter()
    told = subprocess.check_output([*ARENA, "practice", "candidate.py", "--json"], cwd=folder, env=env)
    seconds, answer = time.perf_counter() - start, json.loads(told)
    met = seconds <= TARGET_SECONDS and answer["margin"] is not None
    print(
        f"A default practice: {seconds:.0f} s, at most {TARGET_SECONDS} {verdict(met)}\n"
        f"  {answer['seconds']:.0f} s of the workers bought {answer['games']} games, and as many of the version\n"
        f"  difference {answer['difference']:.0f} ± {answer['margin'] or float('inf'):.0f}, "
        f"lead {answer['lead']:.0f} ± {answer['lead_margin'] or float('inf'):.0f}, "
        f"ranks {answer['rank_low']} to {answer['rank_high']}"
    )
    return met


@contextmanager
def crowd_practising(course, tokens):
    """Each has a default practice going, and waits for it."""
    going = [ask(course, token, number) for number, token in enumerate(tokens)]
    with ThreadPoolExecutor(len(going)) as threads:
        for each in going:
            threads.submit(ended, course, f"/practices/{each}")
        try:
            yield
            assert all(course.get(f"/practices/{each}")["status"] != "finished" for each in going)
        finally:
            for each in going:
                course.post(f"/practices/{each}/stop")


def run_and_trial(course, token):
    """The seconds of each. The run's are from asking for it until it has finished."""
    start, run = time.perf_counter(), course.start()
    while (status := course.get(f"/runs/{run}")["status"]) in ("queued", "running"):
        time.sleep(0.2)
    assert status == "finished"
    return time.perf_counter() - start, trial_seconds(course, token)


def beside_a_crowd(course, tokens):
    """The sides go idle, busy, busy, idle, so that a drift in the machine's speed falls on both."""
    idle = [run_and_trial(course, tokens[-1])]
    with crowd_practising(course, tokens[:CROWD]):
        busy = [run_and_trial(course, token) for token in tokens[-3:-1]]
    idle.append(run_and_trial(course, tokens[-4]))
    (idle_run, idle_trial), (busy_run, busy_trial) = (
        map(statistics.fmean, zip(*it, strict=True)) for it in (idle, busy)
    )
    game = os.cpu_count() * idle_run / course.get("/competitions/c/runs")[0]["played"]
    met = busy_run <= RUN_TARGET * idle_run, busy_trial <= 2 * idle_trial + game
    print(
        f"The run: {idle[0][0]:.1f} and {idle[1][0]:.1f} s idle, {busy[0][0]:.1f} and {busy[1][0]:.1f} s beside "
        f"{CROWD} practices, or {busy_run / idle_run:.2f} times; at most {RUN_TARGET} {verdict(met[0])}\n"
        f"A trial: {idle_trial:.2f} s idle, {busy_trial:.2f} s beside them; a game is {game:.2f} s {verdict(met[1])}"
    )
    return all(met)


def in_turns(course, tokens):
    """Each asks for a practice of one deal, and for a second as soon as the first has answered."""
    start = time.perf_counter()

    def twice(number):
        ended(course, f"/practices/{ask(course, tokens[number], number, games=10)}")
        return time.perf_counter() - start, ask(course, tokens[number], number, games=10)

    with ThreadPoolExecutor(CROWD) as threads:
        waits, seconds = zip(*threads.map(twice, range(CROWD)), strict=True)
    early = sum(course.get(f"/practices/{each}")["status"] == "finished" for each in seconds)
    print(
        f"First answers came after {min(waits):.0f} to {max(waits):.0f} s, and {early} second ones "
        f"before the last of them {verdict(not early)}"
    )
    return not early


def main():
    print(f"The machine's load is {os.getloadavg()[0]:.1f}", flush=True)
    with tempfile.TemporaryDirectory() as folder, server_process(Path(folder, "data")) as course:
        course.create(entry="upload")
        tokens = enter(course, range(ENTRANTS))
        met = [beside_a_crowd(course, tokens), alone(course, Path(folder), tokens[CROWD], CROWD)]
        met.append(in_turns(course, tokens))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
