"""A roster's import at two sizes, in CPU time, and the refusal of one that is far too long.

Run it as `python -m benchmarks.load.roster`. In linear time, four times the rows take about four times as long.
"""

import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from agent_sdk.core.errors import UsageError
from server.arena import open_database
from server.config import Config
from server.course.access.tokens import Caller
from server.course.roster.importing import ImportRoster
from server.course.roster.reading import read_roster
from server.course.steps import carry_out


def pairs(rows, shift=0):
    return "login,team\n" + "".join(f"s{n},Pair {(n + shift) // 2}\n" for n in range(rows))


def cpu_seconds(database, text):
    roster, start = read_roster(text, "roster.csv"), time.process_time()
    carry_out(database, Caller("admin", staff=True), ImportRoster(roster))
    return time.process_time() - start


def measure(rows):
    with tempfile.TemporaryDirectory() as folder, closing(open_database(Config(data=Path(folder)))) as database:
        return cpu_seconds(database, pairs(rows)), cpu_seconds(database, pairs(rows, shift=1))


def main():
    measure(10)  # SQLAlchemy sets itself up on first use
    for job, small, large in zip(("all new", "half moved"), measure(500), measure(2000), strict=True):
        print(f"{job}: 500 rows {small:.2f} s, 2,000 rows {large:.2f} s, ratio {large / small:.1f}")
    text, start = pairs(200_000), time.process_time()
    with suppress(UsageError):
        read_roster(text, "roster.csv")
    print(f"200,000 rows: {time.process_time() - start:.2f} s to refuse")


if __name__ == "__main__":
    main()
