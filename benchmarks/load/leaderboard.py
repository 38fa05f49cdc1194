"""The leaderboard's page and route: with a term of history against one run, and against an empty FastAPI route.

Run it as `python -m benchmarks.load.leaderboard`. It needs `wrk`.
"""

import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from pathlib import Path

import numpy as np
from sqlalchemy import insert

from server.arena import open_database
from server.config import Config
from server.course.access.tokens import Caller
from server.course.setting_up import create_competition, read_game
from server.results.pooling import PooledScores
from server.store.models import OverallTable, Place, Run, now
from server.wire.competitions import NewCompetition
from tests.support.servers import server_process

RUNS, ENTRANTS, DEALS = 2500, 60, 10
TARGETS = {"route": "/api/v1/competitions/c/leaderboard", "page": "/competitions/c"}

EMPTY_SERVER = """
import uvicorn
from fastapi import FastAPI
from server.app import listen

app, listener = FastAPI(), listen("127.0.0.1", 0)

@app.get("/")
async def empty():
    return {}

print(listener.getsockname()[1], flush=True)
uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False)).run([listener])
"""


def write_history(data, runs):
    """Made-up standings, straight into the tables. The leaderboard reads no games."""
    chance, new = random.Random(1), NewCompetition(name="c", game="adx-two-day", entry="upload", schedule=None)
    noise = np.random.default_rng(1)
    with closing(open_database(Config.model_construct(data=data))) as database, database.write() as session:
        competition = create_competition(session, Caller("admin", staff=True), new, read_game(new))
        session.flush()
        same = {"competition_id": competition.id, "terms": competition.terms, "limits": competition.limits}
        same |= {"status": "finished", "rules_version": 1, "dealing": "duplicate", "games": 100}
        for run in range(1, runs + 1):
            ended = now() - timedelta(hours=runs - run)
            own = {"seed": str(run), "started_at": ended, "ended_at": ended, "played": 600, "total": 600}
            session.execute(insert(Run), [same | own])
            means = sorted(((chance.gauss(500, 100), position) for position in range(ENTRANTS)), reverse=True)
            places = [
                {"run_id": run, "position": position, "key": f"{position:012x}", "name": f"agent {position}"}
                | {"bot": False, "rank": rank, "mean": mean, "lead": mean - 500, "margin": 60.0}
                | {"games": 100, "faults": 0, "too_close": True, "rank_low": 1, "rank_high": ENTRANTS}
                for rank, (mean, position) in enumerate(means, 1)
            ]
            session.execute(insert(Place), places)
        scores = PooledScores.empty(ENTRANTS)
        scores.totals, scores.games = noise.normal(50_000, 8000, scores.totals.shape), scores.games + 100
        pooled = {"field": "", "first_run_id": 1, "run_id": runs, "runs": runs, "extra_games": 0, "extra_seconds": 0}
        session.add(OverallTable(competition_id=competition.id, scores=scores.pack(), **pooled))


@contextmanager
def empty_server():
    with subprocess.Popen([sys.executable, "-c", EMPTY_SERVER], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}/"
        finally:
            process.kill()


def cold_milliseconds(course, path):
    """After a write, which empties the server's memory of answers, so that the database is really read."""
    course.call("PATCH", "/competitions/c", json={"games": 100})
    start = time.perf_counter()
    response = course.http.get(course.url + path)
    elapsed = time.perf_counter() - start
    assert response.text.count("agent ") >= ENTRANTS
    assert "The latest run alone" in response.text or len(response.json()["overall"]) == ENTRANTS
    return 1000 * elapsed


def requests_a_second(url):
    report = subprocess.run(["wrk", "-t1", "-c16", "-d2s", url], capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report, report
    return float(re.search(r"Requests/sec:\s+(\S+)", report)[1])


def main():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        courses = []
        for runs in (1, RUNS):
            write_history(folder / str(runs), runs)
            courses.append(stack.enter_context(server_process(folder / str(runs))))
        empty, met = stack.enter_context(empty_server()), []
        for name, path in TARGETS.items():
            pairs = [[cold_milliseconds(course, path) for course in courses] for _ in range(60)]
            one, term = map(statistics.median, zip(*pairs, strict=True))
            pairs = [[requests_a_second(url) for url in (empty, courses[1].url + path)] for _ in range(3)]
            bare, ours = map(max, zip(*pairs, strict=True))
            print(f"{name}: {term:.1f} ms with {RUNS:,} runs, {one:.1f} ms with one: {term / one:.2f}x (at most 2)")
            print(f"{name}: {ours:,.0f} requests a second, empty route {bare:,.0f}: {ours / bare:.2f}x (at least 0.5)")
            met += [term <= 2 * one, ours >= bare / 2]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
