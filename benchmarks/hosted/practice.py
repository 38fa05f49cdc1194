"""Practices on a real server: `python -m benchmarks.hosted.practice`. Linux only. Exits 1 on a missed target."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from benchmarks.hosted.release import install
from benchmarks.hosted.spare_time import trial_seconds
from benchmarks.hosted.uploads import AGENT, cpu_seconds, enter, family
from benchmarks.rankings.fairness import verdict
from server.sandbox.archive import pack
from tests.support import commands
from tests.support.commands import ARENA
from tests.support.servers import environment, server_process

ENTRANTS, CROWD = 60, 30
TARGET_SECONDS, RUN_TARGET = 60, 1.2
GAMES_TARGET, MARGIN_TARGET = 3, 0.6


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


def default_practice(python, course, folder, token, number):
    """Its answer, with the wall time of the command and the CPU time of all the server's processes."""
    Path(folder, "candidate.py").write_text(candidate(number))
    env = environment(folder, ARENA_URL=course.url, ARENA_TOKEN=token)
    start, before = time.perf_counter(), cpu_seconds(family(course))
    told = subprocess.check_output([python, *ARENA[1:], "practice", "candidate.py", "--json"], cwd=folder, env=env)
    return json.loads(told) | {"wall": time.perf_counter() - start, "cpu": cpu_seconds(family(course)) - before}


def against_release(folder, commit, repeats):
    """The two servers take turns, with the same class and candidates. Margins are scaled to the same CPU time."""
    pythons, answers = {"This tree": sys.executable, commit: install(commit, folder / "release")}, {}
    with ExitStack() as stack:
        courses = {}
        for side, python in pythons.items():
            with patch.object(commands, "ARENA", [python, *ARENA[1:]]):
                course = stack.enter_context(server_process(folder / f"data-{len(courses)}"))
            course.create(entry="upload")
            courses[side] = course, enter(course, range(ENTRANTS))
        for number in range(CROWD, CROWD + repeats):
            for side, (course, tokens) in courses.items():
                found = default_practice(pythons[side], course, folder, tokens[number], number)
                answers.setdefault(side, []).append(found)
                print(
                    f"{side}: {found['games']} games in {found['wall']:.0f} s, for {found['cpu']:.1f} s of CPU and "
                    f"{found['seconds']:.1f} s of the allowance; difference {found['difference']:.0f} "
                    f"± {found['margin']:.0f}, lead {found['lead']:.0f} ± {found['lead_margin']:.0f}, "
                    f"ranks {found['rank_low']} to {found['rank_high']}",
                    flush=True,
                )

    def ratio(figure):
        ours, theirs = (statistics.fmean(map(figure, answers[side])) for side in pythons)
        return ours / theirs

    games = ratio(lambda found: found["games"] / found["cpu"])
    margin = ratio(lambda found: found["margin"] * found["cpu"] ** 0.5)
    wall = max(found["wall"] for found in answers["This tree"])
    met = games >= GAMES_TARGET, margin <= MARGIN_TARGET, wall <= TARGET_SECONDS
    print(
        f"For the same CPU time: {games:.2f} times the games, at least {GAMES_TARGET} {verdict(met[0])}; "
        f"{margin:.2f} of the margin, at most {MARGIN_TARGET} {verdict(met[1])}\n"
        f"The slowest default practice: {wall:.0f} s, at most {TARGET_SECONDS} {verdict(met[2])}"
    )
    return all(met)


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
    """Each asks for a practice of ten games, and for a second as soon as the first has answered."""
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


def in_a_crowd(folder):
    with server_process(folder / "data") as course:
        course.create(entry="upload")
        tokens = enter(course, range(ENTRANTS))
        return all([beside_a_crowd(course, tokens), in_turns(course, tokens)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["release", "crowd"], help="one of the two parts")
    parser.add_argument("--commit", default="9cb56aa", help="the release to compare with; by default 1.2.0")
    parser.add_argument("--repeats", type=int, default=2, help="practices on each side of the comparison")
    chosen, met = parser.parse_args(), []
    print(f"The machine's load is {os.getloadavg()[0]:.1f}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        if chosen.only != "crowd":
            met.append(against_release(Path(folder), chosen.commit, chosen.repeats))
        if chosen.only != "release":
            met.append(in_a_crowd(Path(folder)))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
