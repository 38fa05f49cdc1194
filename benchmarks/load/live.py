"""Times a live round robin on a real server: `python -m benchmarks.load.live`. Exits 1 on a missed target.

`--agents 100 --round-trip 0.2` is a class on a slow network.
"""

import argparse
import sys
import tempfile
import time
from contextlib import nullcontext
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks.load.agents import live_agents
from sample_agents.matrix.simple import Constant, Grim, RandomPlayer, TitForTat
from tests.support.network import delayed
from tests.support.servers import server_process

ROUNDS = 300
PROCESSES = 4


def cpu_seconds(processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=20)
    parser.add_argument("--round-trip", type=float, default=0, help="seconds that a proxy adds")
    options = parser.parse_args()
    factories = list(islice(cycle([TitForTat, Grim, RandomPlayer, Constant]), options.agents))
    with tempfile.TemporaryDirectory() as folder, server_process(Path(folder, "data")) as course:
        course.create("league", "prisoners-dilemma", settings={"rounds": ROUNDS})
        with (
            delayed(course.url, options.round_trip) if options.round_trip else nullcontext() as url,
            live_agents(course, "league", factories, processes=PROCESSES, url=url) as hosts,
        ):
            sides = {"server": [course.process], "agents": hosts}
            before = {side: cpu_seconds(processes) for side, processes in sides.items()}
            start, first_progress = time.perf_counter(), None
            run_id = course.start("league")
            while (run := course.get(f"/runs/{run_id}"))["status"] in ("queued", "running"):
                if run["progress"] and first_progress is None:
                    first_progress = time.perf_counter() - start
                time.sleep(0.25)  # asking more often would take time from the run
            seconds = time.perf_counter() - start
            used = {side: cpu_seconds(processes) - before[side] for side, processes in sides.items()}
        slowest = course.get("/competitions/league/failing")["usage"][0]["seconds"]
    if run["status"] != "finished":
        sys.exit(f"the run didn't finish: {run}")
    games = [row["games"] for row in run["standings"] if not row["bot"]]
    if games != [2 * (options.agents - 1)] * options.agents:
        sys.exit(f"the run wasn't a full round robin; the agents' counts of matches are {games}")
    faults = sum(row["faults"] for row in run["standings"])
    moves = sum(games) * ROUNDS
    print(f"{options.agents} agents in {PROCESSES} processes, {run['total']} matches, {moves:,} moves")
    print(f"{moves / seconds:,.0f} moves a second; CPU: " + ", ".join(f"{side} {used[side]:.1f} s" for side in used))
    print(f"progress showed after {first_progress or seconds:.1f} s; the slowest agent had turns for {slowest:.0f} s")
    print(f"{seconds:.1f} s, {faults} faults  target: no faults {'MISSED' if faults else 'met'}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
