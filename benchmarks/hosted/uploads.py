"""Times upload runs on a real server: `python -m benchmarks.hosted.uploads`. Linux only. Exits 1 on a missed target."""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from server.sandbox.archive import pack
from server.sandbox.support import usable_cores
from tests.support.servers import server_process

SEATS = 10
HANG_GAMES = 30  # an agent that never forfeited would miss the target even in these
TRIAL_SECONDS = 5  # how long the hanging agent behaves, to get through its trial
TICK_SECONDS = 0.2

TARGET_SECONDS = 180
TARGET_MB = 1000
LATENCY_TARGET_MS = 100
HANG_TARGET_SECONDS = 60
GROWTH_TARGET = 1.5  # a game's cost with ten times the entrants; quadratic growth would give 10

AGENT = """
import time

from agent_sdk import SimpleBidEntry, TwoDaysBidBundle, TwoDaysTwoCampaignsAgent


class Bidder(TwoDaysTwoCampaignsAgent):
    name = "bidder-{number}"

    def get_bid_bundle(self, day):
        if time.time() > {hangs_from}:
            time.sleep(3600)
        campaign = self.get_second_campaign() or self.get_first_campaign()
        limit = (0.4 + {number} % 60 / 100) * campaign.budget
        entry = SimpleBidEntry(campaign.market_segment, limit / campaign.reach, limit)
        return TwoDaysBidBundle(day, campaign.id, limit, [entry])
"""


def submit(course, token, number, hangs_from="float('inf')"):
    archive = pack({"agent.py": AGENT.format(number=number, hangs_from=hangs_from).encode()})
    version = course.call("POST", "/competitions/c/submissions", token, content=archive)
    if version["verdict"] != "accepted":
        sys.exit(f"a submission wasn't accepted: {version}")


def enter(course, numbers):
    """Adds entrants, each with code of its own, and gives their tokens."""
    tokens = [course.entrant(f"student-{number}") for number in numbers]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(partial(submit, course), tokens, numbers))
    return tokens


def family(course):
    server = psutil.Process(course.process.pid)
    return [server, *server.children(recursive=True)]


def cpu_seconds(processes):
    """With that of the children that they have reaped."""
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def megabytes(processes):
    """(PSS, whether it is exact). Without CAP_SYS_PTRACE a confined agent shows only its RSS, which is larger."""
    total, exact = 0, True
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            try:
                total += process.memory_full_info().pss
            except psutil.AccessDenied:
                total, exact = total + process.memory_info().rss, False
    return total / 1e6, exact


def leaderboard_ms(course):
    time.sleep(TICK_SECONDS)
    start = time.perf_counter()
    course.get("/competitions/c/leaderboard", token=None)
    return (time.perf_counter() - start) * 1e3


@dataclass
class Measured:
    games: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    latencies: list = field(default_factory=list)
    memory: list = field(default_factory=list)

    def __str__(self):
        each = self.seconds / self.games * 1e3
        return f"{self.games} games in {self.seconds:.1f} s, {each:.1f} ms a game; CPU {self.cpu_seconds:.1f} s"


def measure_run(course, entrants, games, *, hanging=0):
    """Every run is watched alike, so the cost of watching favours none."""
    measured, before, start = Measured(), cpu_seconds(family(course)), time.perf_counter()
    run_id = course.start(games=games)
    while (run := course.get(f"/runs/{run_id}"))["status"] in ("queued", "running"):
        measured.latencies.append(leaderboard_ms(course))
        if len(measured.latencies) % 5 == 1:  # reading PSS is slow
            measured.memory.append(megabytes(family(course)))
    measured.seconds = time.perf_counter() - start
    measured.games, measured.cpu_seconds = run["total"], cpu_seconds(family(course)) - before
    counts = sorted((row["games"], row["faults"]) for row in run["standings"])
    if counts != [(games, 0)] * (entrants - hanging) + [(games, games)] * hanging:
        sys.exit(f"the run {run['status']} ({run['note']}) with other games and faults than planned: {set(counts)}")
    return measured


def judge(what, figure, target, unit):
    print(f"  {what}: {figure:.2f}{unit}  at most {target}{unit} {'met' if figure <= target else 'MISSED'}")
    return figure <= target


def judge_watching(run, idle):
    for name, latencies in (("idle", idle), ("in the run", run.latencies)):
        median, tail, worst = np.percentile(latencies, [50, 95, 100])
        print(f"  leaderboard {name}: median {median:.1f} ms, 95th percentile {tail:.1f} ms, worst {worst:.1f} ms")
    exact = all(exact for _, exact in run.memory)
    return [
        judge("leaderboard's 95th percentile", np.percentile(run.latencies, 95), LATENCY_TARGET_MS, " ms"),
        judge("peak PSS" if exact else "peak PSS, with agents at their full RSS", max(run.memory)[0], TARGET_MB, " MB"),
    ]


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entrants", type=int, default=60)
    parser.add_argument("--games", type=int, default=100, help="for each entrant")
    parser.add_argument("--hang-games", type=int, default=HANG_GAMES, help="for each entrant; 0 skips the hang")
    parser.add_argument("--crowd", type=int, default=600, help="entrants in the large run; 0 skips it")
    parser.add_argument("--workers", type=int, default=usable_cores())
    options = parser.parse_args()
    if options.games < 1 or options.hang_games < 0 or options.games % SEATS or options.hang_games % SEATS:
        parser.error(f"games come in whole deals of {SEATS}")
    if options.entrants < SEATS or options.workers < 1 or (options.crowd and options.crowd <= options.entrants):
        parser.error(f"it takes a worker, at least {SEATS} entrants, and a crowd that is larger than they are")
    return options


def time_a_class(course, options, idle):
    run = measure_run(course, options.entrants, options.games)
    print(f"{options.entrants} entrants on {options.workers} workers: {run}")
    return run, [judge("the run", run.seconds, TARGET_SECONDS, " s"), *judge_watching(run, idle)]


def time_a_hang(course, options, token):
    without = measure_run(course, options.entrants, options.hang_games)
    hangs_from = time.time() + TRIAL_SECONDS
    submit(course, token, 0, hangs_from)
    time.sleep(max(0, hangs_from - time.time()))
    hanging = measure_run(course, options.entrants, options.hang_games, hanging=1)
    course.post("/competitions/c/submissions/1/revert", token=token)
    print(f"No agent hangs: {without}\nOne agent hangs: {hanging}")
    return [judge("the hang adds", hanging.seconds - without.seconds, HANG_TARGET_SECONDS, " s")]


def time_a_crowd(course, options, small, idle):
    enter(course, range(options.entrants, options.crowd))
    run = measure_run(course, options.crowd, SEATS)
    print(f"{options.crowd} entrants, one deal: {run}")
    growth = (run.seconds / run.games) / (small.seconds / small.games)
    return [
        judge(f"a game's cost over that with {options.entrants}", growth, GROWTH_TARGET, "x"),
        *judge_watching(run, idle),
    ]


def main():
    options = read_options()
    flags = ("--workers", str(options.workers))
    with tempfile.TemporaryDirectory() as folder, server_process(Path(folder, "data"), *flags) as course:
        course.create(entry="upload")
        tokens = enter(course, range(options.entrants))
        measure_run(course, options.entrants, SEATS)  # so that the leaderboard has standings to give
        idle = [leaderboard_ms(course) for _ in range(20)]
        run, met = time_a_class(course, options, idle)
        if options.hang_games:
            met += time_a_hang(course, options, tokens[0])
        if options.crowd:
            met += time_a_crowd(course, options, run, idle)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
