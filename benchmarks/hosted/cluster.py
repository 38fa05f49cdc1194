"""Two workers against one.

Run it as `python -m benchmarks.hosted.cluster`. It needs two idle cores. Exits 1 on a missed target.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import psutil

from benchmarks.hosted.uploads import SEATS, enter
from server.play.pools.cluster.certificates import make_certificates
from tests.server.play.cluster.nodes import scheduler_process, worker_process
from tests.support.servers import free_port, server_process

TARGET = 1.6


def local_pool(folder, workers):
    return server_process(folder / "data", "--workers", str(workers))


@contextmanager
def dask_cluster(folder, workers):
    port, tls = free_port(), ("--tls", str(folder / "tls"))
    with (
        scheduler_process(folder, port, *tls),
        worker_process(folder, port, *tls, workers=workers) as worker,
        server_process(folder / "data", "--scheduler", f"127.0.0.1:{port}", *tls) as course,
    ):
        worker.joined(workers)
        yield course


def give_each_worker_one_core():
    """Left alone, a single worker spreads over more than one core, since its agents are processes of their own."""
    helpers = [each for each in psutil.Process().children(recursive=True) if _is_helper(each)]
    for core, helper in zip(sorted(os.sched_getaffinity(0)), helpers, strict=False):
        for thread in (*helper.threads(), *helper.parent().threads()):
            os.sched_setaffinity(thread.id, {core})


def _is_helper(process):
    try:
        return "server.sandbox.child.helper" in set(process.cmdline()) - set(process.parent().cmdline())
    except psutil.Error:
        return False


def measure(course, games, pinned):
    """Games a second, and the standings."""
    course.run(games=SEATS)  # so that every worker has started and holds the archives
    if pinned:
        give_each_worker_one_core()
    start, run_id = time.perf_counter(), course.start(games=games, seed=1)
    while (run := course.get(f"/runs/{run_id}"))["status"] in ("queued", "running"):
        time.sleep(0.1)
    seconds = time.perf_counter() - start
    if {(row["games"], row["faults"]) for row in run["standings"]} != {(games, 0)}:
        sys.exit(f"the run {run['status']} ({run['note']}) with other games and faults than planned")
    return run["total"] / seconds, run["standings"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entrants", type=int, default=20)
    parser.add_argument("--games", type=int, default=40, help="for each entrant")
    options = parser.parse_args()
    if options.entrants < SEATS or options.games < 1 or options.games % SEATS:
        parser.error(f"it takes at least {SEATS} entrants, and games come in whole deals of {SEATS}")
    met, standings = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_certificates(folder / "tls")
        with local_pool(folder, 2) as course:
            course.create(entry="upload")
            enter(course, range(options.entrants))
        for pinned, (title, pool) in product((False, True), (("Local pool", local_pool), ("Dask", dask_cluster))):
            rates = []
            for workers in (1, 2):
                with pool(folder, workers) as course:
                    rate, rows = measure(course, options.games, pinned)
                rates.append(rate)
                standings.append(rows)
            one, two = rates
            met.append(two / one >= TARGET)
            print(
                f"{title}{', a core each' * pinned}: {one:.1f} games a second on one worker, {two:.1f} on two:"
                f" {two / one:.2f}x  at least {TARGET}x {'met' if met[-1] else 'MISSED'}"
            )
    if any(rows != standings[0] for rows in standings):
        sys.exit("the standings differ from one pool to another")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
