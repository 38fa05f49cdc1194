"""Pages and charts with 30 viewers during a live run, and the page of a very long match.

Run it as `python -m benchmarks.load.viewers`. Exits 1 on a missed target.
"""

import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.load.agents import live_agents
from sample_agents import Shading
from tests.server.web.support.visitors import Visitor
from tests.support.servers import ADMIN_TOKEN, server_process

VIEWERS, SECONDS, READING_SECONDS = 30, 40, 5
MEDIAN_PAGE_SECONDS, SLOW_CHART_SECONDS = 0.5, 2.0


def view(url, number, keys, games, taken):
    """The leaderboard, an agent and a game, each with its charts, in a loop. The game is a new one each time."""
    chance, end = random.Random(number), time.monotonic() + SECONDS
    with Visitor(url) as viewer:
        viewer.sign_in(ADMIN_TOKEN)
        while True:
            agent, game = f"/competitions/c/agents/{chance.choice(keys)}", f"/games/{chance.choice(games)}"
            visits = [
                ["/competitions/c", "/competitions/c/history.svg"],
                [agent, f"{agent}/means.svg", f"{agent}/spread.svg"],
                [game, f"{game}/chart.svg"],
            ]
            for visit in chance.sample(visits, 3):
                time.sleep(chance.uniform(0, 2 * READING_SECONDS))
                if time.monotonic() > end:
                    return
                for path in visit:
                    taken["chart" if path.endswith(".svg") else "page"].append(timed(viewer, path))


def timed(viewer, path):
    start = time.perf_counter()
    viewer.get(path).raise_for_status()
    return time.perf_counter() - start


def under_load(course):
    course.create(games=20)
    with live_agents(course, "c", [Shading] * 30, processes=1):
        run = [course.run() for _ in range(2)][-1]
        keys, games = [row["id"] for row in run["standings"]], [each["id"] for each in course.get("/runs/2/games")]
        with Visitor(course.url) as viewer:
            viewer.sign_in(ADMIN_TOKEN)
            idle = [timed(viewer, f"/games/{game}/chart.svg") for game in games[:4]][-1]
        going, taken = course.start(games=100_000), defaultdict(list)
        with ThreadPoolExecutor(VIEWERS) as pool:
            list(pool.map(lambda number: view(course.url, number, keys, games[4:], taken), range(VIEWERS)))
        assert course.get(f"/runs/{going}")["status"] == "running"
        course.post("/competitions/c/cancel")
    print(f"a game's chart on the idle server: {idle:.2f} s")
    median = {kind: statistics.median(seconds) for kind, seconds in taken.items()}
    slow = {kind: statistics.quantiles(seconds, n=10)[-1] for kind, seconds in taken.items()}
    for kind, seconds in taken.items():
        print(f"{len(seconds)} {kind}s: median {median[kind]:.2f} s, nine in ten within {slow[kind]:.2f} s")
    met = median["page"] <= MEDIAN_PAGE_SECONDS and slow["chart"] <= SLOW_CHART_SECONDS
    print(
        f"targets: the median page in {MEDIAN_PAGE_SECONDS} s, and nine charts in ten within {SLOW_CHART_SECONDS} s:",
        "met" if met else "MISSED",
    )
    return met


def long_match(data):
    with server_process(data) as course:
        course.create(game="prisoners-dilemma", entry="upload", settings={"rounds": 1_000_000})
        course.run()
    with server_process(data) as course, Visitor(course.url) as viewer:
        viewer.sign_in(ADMIN_TOKEN)
        before = psutil.Process(course.process.pid).memory_info().rss
        seconds = timed(viewer, "/games/1")
        peak = int(Path(f"/proc/{course.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
        print(f"the page of a million rounds: {seconds:.1f} s, and {(peak - before) / 1e6:.0f} MB more memory")


def main():
    with tempfile.TemporaryDirectory() as folder:
        with server_process(Path(folder, "viewers")) as course:
            met = under_load(course)
        long_match(Path(folder, "long"))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
