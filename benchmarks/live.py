"""Times a live round robin on a real server: `python -m benchmarks.live`. Exits 1 on a missed target."""

import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks.agents import live_agents
from sample_agents.matrix.simple import Constant, Grim, RandomPlayer, TitForTat
from tests.support.servers import server_process

AGENTS = 20
ROUNDS = 300
PROCESSES = 4
TARGET_SECONDS = 120


def cpu_seconds(processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def main():
    factories = list(islice(cycle([TitForTat, Grim, RandomPlayer, Constant]), AGENTS))
    with tempfile.TemporaryDirectory() as folder, server_process(Path(folder, "data")) as course:
        course.create("league", "prisoners-dilemma", settings={"rounds": ROUNDS})
        with live_agents(course, "league", factories, processes=PROCESSES) as hosts:
            sides = {"server": [course.process], "agents": hosts}
            before = {side: cpu_seconds(processes) for side, processes in sides.items()}
            start = time.perf_counter()
            run_id = course.start("league")
            while (run := course.get(f"/runs/{run_id}"))["status"] in ("queued", "running"):
                time.sleep(0.25)  # asking more often would take time from the run
            seconds = time.perf_counter() - start
            used = {side: cpu_seconds(processes) - before[side] for side, processes in sides.items()}
    if run["status"] != "finished":
        sys.exit(f"the run didn't finish: {run}")
    games = [row["games"] for row in run["standings"] if not row["bot"]]
    if games != [2 * (AGENTS - 1)] * AGENTS:
        sys.exit(f"the run wasn't a full round robin; the agents' counts of matches are {games}")
    faults = sum(row["faults"] for row in run["standings"])
    moves = sum(games) * ROUNDS
    met = seconds <= TARGET_SECONDS and not faults
    print(f"{AGENTS} agents in {PROCESSES} processes, {run['total']} matches of {ROUNDS} rounds, {moves:,} moves")
    print(f"{moves / seconds:,.0f} moves a second; CPU: " + ", ".join(f"{side} {used[side]:.1f} s" for side in used))
    print(f"{seconds:.1f} s, {faults} faults  target {TARGET_SECONDS} s and no faults {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
