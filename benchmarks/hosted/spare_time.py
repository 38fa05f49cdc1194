"""Extra deals and the queue, on a real server: `python -m benchmarks.hosted.spare_time`. Exits 1 on a missed target."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sqlalchemy import select, text

from benchmarks.rankings.fairness import verdict
from server.results.pooling import PooledScores
from server.store.database import Database
from server.store.models import OverallTable
from tests.support.servers import server_process, until
from tests.support.uploads import send

AGENT = """\
from agent_sdk import *
class Mine(TwoDaysTwoCampaignsAgent):
    def get_bid_bundle(self, day):
        c = self.get_second_campaign() or self.get_first_campaign()
        entry = SimpleBidEntry(c.market_segment, {share} * c.budget / c.reach, c.budget)
        return TwoDaysBidBundle(day, c.id, c.budget, [entry])
"""
ENTRANTS, EXTRA_MINUTES, BUSY = 40, 0.5, 6


def trial_seconds(course, token):
    times = []
    for _ in range(7):
        start = time.perf_counter()
        assert send(course, token, AGENT.format(share=time.time() % 1)).json()["verdict"] == "accepted"
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def term_bytes(file, writes=2000):
    """How much the database grows by a table of 120 agents, after its first write and after many more."""
    database, scores, sizes = Database(file), PooledScores.empty(120), []
    for number in range(writes + 1):
        with database.write() as session:
            if number < 2 or number == writes:
                sizes.append(session.scalar(text("PRAGMA page_count")) * session.scalar(text("PRAGMA page_size")))
            scores.totals = np.random.default_rng(number).random(scores.totals.shape)
            session.scalars(select(OverallTable)).first().scores = scores.pack()
    database.close()
    return len(scores.pack()), sizes[2] - sizes[1]


def main():
    with tempfile.TemporaryDirectory() as folder:
        with server_process(Path(folder, "data")) as course:
            tokens = [course.entrant(f"s{number}") for number in range(ENTRANTS)]
            course.create(entry="upload", games=20, extra_minutes=EXTRA_MINUTES)
            for number, token in enumerate(tokens):
                send(course, token, AGENT.format(share=0.4 + number / 70))
            idle = trial_seconds(course, tokens[0])
            run = course.run()
            time.sleep(60 * EXTRA_MINUTES + 2)
            each = course.get("/competitions/c/leaderboard")["overall_extra_games"] * 15 / EXTRA_MINUTES
            print(f"15 minutes of extra deals give each of {ENTRANTS} agents {each:,.0f} games")
            usage = course.get("/competitions/c/failing")["usage"]
            game = sum(it["seconds"] for it in usage) / run["played"]

            for number in range(BUSY):
                course.create(f"busy{number}", entry="upload", games=1000)
                for token in tokens[:10]:
                    send(course, token, AGENT.format(share=0.5), f"busy{number}")
            going = [course.start(f"busy{number}") for number in range(BUSY)]
            until(lambda: all(course.get(f"/runs/{it}")["played"] for it in going))
            busy = trial_seconds(course, tokens[1])
            met = busy <= 2 * idle + game
            print(f"A trial: {idle:.2f} s idle, {busy:.2f} s beside {BUSY} runs; a game is {game:.2f} s {verdict(met)}")
        table, growth = term_bytes(Path(folder, "data", "arena.db"))
        print(f"The table of 120 agents takes {table:,} bytes, and 2,000 more batches add {growth:,}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
