"""Loads a real server as a term would: `python -m benchmarks.load.endurance [PART]`. Linux only. Exits 1 on a miss."""

import argparse
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.hosted.uploads import AGENT, cpu_seconds, enter, family, judge, leaderboard_ms, megabytes
from benchmarks.load.agents import live_agents
from sample_agents.adx.two_day import QualitySeeker, RandomBidder, Shading, Truthful
from server.sandbox.archive import pack, unpack
from tests.support.servers import server_process, until

AGENTS = 200
GAMES = 100
STUDENTS = 100
RUNS = 200
WARM_UP_RUNS = 40
SLOTS = 3
COMPETITIONS = {"live-1": "live", "live-2": "live", "upload-1": "upload", "upload-2": "upload"}
LIMIT_SECONDS = 300  # only so that a broken server can't hang a part

MEMORY_TARGET = 1.1
POOLED = 16  # the store's pool fills on demand, up to 8 connections with two files each
ACTIVE = ("queued", "running")


def bidders(count):
    return list(islice(cycle([Truthful, Shading, QualitySeeker, RandomBidder]), count))


def archive(number):
    return pack({"agent.py": AGENT.format(number=number, hangs_from="float('inf')").encode()})


def none(what, count):
    print(f"  {what}: {count}  {'met' if count <= 0 else 'MISSED'}")
    return count <= 0


def spread(times, unit):
    median, tail, worst = np.percentile(times, [50, 95, 100])
    return f"median {median:.1f} {unit}, 95th percentile {tail:.1f} {unit}, worst {worst:.1f} {unit}"


def crowd(course):
    """Many live agents in one run, while the leaderboard is read."""
    course.create()
    with live_agents(course, "c", bidders(AGENTS), processes=4):
        course.run(games=1)  # so that the leaderboard has standings to give
        start, latencies, before = time.perf_counter(), [], cpu_seconds(family(course))
        run_id = course.start(games=GAMES)
        while (run := course.get(f"/runs/{run_id}"))["status"] in ACTIVE:
            latencies.append(leaderboard_ms(course))
            if time.perf_counter() - start > LIMIT_SECONDS:
                sys.exit(f"the run didn't end: {run}")
        seconds, used = time.perf_counter() - start, cpu_seconds(family(course)) - before
    rows = [row for row in run["standings"] if not row["bot"]]
    print(f"{AGENTS} live agents: {run['total']} games {run['status']} in {seconds:.1f} s; server CPU {used:.1f} s")
    print(f"  {len(latencies)} reads of the leaderboard: {spread(latencies, 'ms')}")
    if any(row["faults"] for row in rows):
        print(f"  failing: {course.get('/competitions/c/failing')}"[:1000])
    return [
        none(f"agents without their {GAMES} games", AGENTS - sum(row["games"] == GAMES for row in rows)),
        none("faults", sum(row["faults"] for row in rows)),
    ]


def hand_in(course, token, sent):
    """(the answer's status, seconds until the verdict)"""
    start = time.perf_counter()
    response = course.request("POST", "/competitions/c/submissions", token, content=sent)
    if response.is_success and response.json()["verdict"] == "pending":
        while course.get("/competitions/c/submissions/1", token)["verdict"] == "pending":
            if time.perf_counter() - start > LIMIT_SECONDS:
                break
            time.sleep(1)
    return response.status_code, time.perf_counter() - start


def is_kept(course, token, sent):
    versions = course.get("/competitions/c/status", token)["versions"]
    if [(version["verdict"], version["playing"]) for version in versions] != [("accepted", True)]:
        return False
    return unpack(course.request("GET", "/competitions/c/submissions/1/archive", token).content) == unpack(sent)


def rush(course):
    """A class submits all at once, during a run."""
    course.create(entry="upload")
    enter(course, range(STUDENTS, STUDENTS + 10))
    tokens = [course.entrant(f"student-{number}") for number in range(STUDENTS)]
    archives = [archive(number) for number in range(STUDENTS)]
    run_id = course.start(games=10_000)  # it must outlast the rush
    before = until(lambda: course.get(f"/runs/{run_id}")["played"])
    with ThreadPoolExecutor(STUDENTS) as threads:
        statuses, seconds = zip(*threads.map(partial(hand_in, course), tokens, archives), strict=True)
    run = course.get(f"/runs/{run_id}")
    if run["status"] != "running" or run["played"] == before:
        sys.exit(f"the run didn't go on during the submissions: {run}")
    course.post("/competitions/c/cancel")
    played = {row["name"] for row in course.run(games=10)["standings"] if not row["faults"]}
    print(f"{STUDENTS} submissions at once, while the run played {run['played'] - before} games")
    print(f"  time to a verdict: {spread(seconds, 's')}")
    return [
        none("refused", sum(status != 201 for status in statuses)),
        none("lost, altered or not accepted", STUDENTS - sum(map(partial(is_kept, course), tokens, archives))),
        none("not in the next run, or faulting", len({f"bidder-{number}" for number in range(STUDENTS)} - played)),
    ]


class Holdings(NamedTuple):
    """Of the server and all its descendants."""

    megabytes: float
    database_descriptors: int
    other_descriptors: int
    threads: int
    processes: int


def holdings(course):
    processes = family(course)
    descriptors, threads = sum(each.num_fds() for each in processes), sum(each.num_threads() for each in processes)
    database = sum("arena.db" in file.path for file in processes[0].open_files())
    return Holdings(round(megabytes(processes)[0], 1), database, descriptors - database, threads, len(processes))


def all_runs(course):
    return [run for name in COMPETITIONS for run in course.get(f"/competitions/{name}/runs", limit=500)]


def play(course, runs):
    """All the competitions play at once, as they do on the hour. Then it measures the server at rest."""
    for _ in range(runs // len(COMPETITIONS)):
        for run_id in [course.start(name) for name in COMPETITIONS]:
            course.ended(run_id)
    time.sleep(1)  # the last games' processes are reaped after the run ends
    held = holdings(course)
    print(f"  after {len(all_runs(course))} runs: {held}", flush=True)
    return held


def set_up(course, stack):
    """Each competition gets three entrants."""
    for name, entry in COMPETITIONS.items():
        course.create(name, entry=entry, games=2, dealing="independent")
        if entry == "live":
            stack.enter_context(live_agents(course, name, bidders(3), processes=1))
            continue
        for number in range(3):
            token = course.entrant(f"{name}-{number}")
            course.call("POST", f"/competitions/{name}/submissions", token, content=archive(number))


def schedule(course):
    """Nobody starts a run. The schedule plays every minute, and then one competition's deadline brings its final."""
    with ExitStack() as stack:
        set_up(course, stack)
        if datetime.now(UTC).second > 40:  # so that all the competitions begin with the same slot
            time.sleep(20)
        first = datetime.now(UTC).replace(second=0, microsecond=0) + timedelta(minutes=1)
        slots = [first + timedelta(minutes=number) for number in range(SLOTS)]
        for name in COMPETITIONS:
            course.call("PATCH", f"/competitions/{name}", json={"schedule": "* * * * *"})
        deadline = slots[-1] + timedelta(seconds=20)
        course.call("PATCH", "/competitions/upload-1", json={"deadline": deadline.isoformat(), "final_at": "deadline"})
        time.sleep((deadline - datetime.now(UTC)).total_seconds())
        for name in COMPETITIONS:
            course.call("PATCH", f"/competitions/{name}", json={"schedule": None})
        until(lambda: any(it["final"] for it in all_runs(course)), LIMIT_SECONDS)
        until(lambda: not any(it["status"] in ACTIVE for it in all_runs(course)), LIMIT_SECONDS)
        runs = all_runs(course)
    for run in runs:
        if run["status"] != "finished":
            print(f"  run {run['id']} of {run['competition']} is {run['status']}: {run['note']}")
    finished = Counter((it["competition"], it["slot"]) for it in runs if it["slot"] and it["status"] == "finished")
    due = {(name, slot) for name in COMPETITIONS for slot in slots}
    once = {(name, datetime.fromisoformat(slot)) for (name, slot), times in finished.items() if times == 1}
    delays = [
        (datetime.fromisoformat(it["started_at"]) - datetime.fromisoformat(it["slot"])).total_seconds()
        for it in runs
        if it["slot"] and it["started_at"]
    ]
    finals = [(it["competition"], it["status"], it["graded"]) for it in runs if it["final"]]
    print(
        f"{len(due)} slots of {len(COMPETITIONS)} competitions; from a slot to its run's start: {spread(delays, 's')}"
    )
    return [
        none("slots without exactly one finished run", len(due - once)),
        none("runs that nothing called for", len(runs) - len(due) - 1),
        none("deadlines without their one graded final", int(finals != [("upload-1", "finished", True)])),
    ]


def term(course):
    """Run after run."""
    with ExitStack() as stack:
        set_up(course, stack)
        print(f"{RUNS} runs, after {WARM_UP_RUNS} to warm up")
        first, _, last = [play(course, runs) for runs in (WARM_UP_RUNS, RUNS // 2, RUNS // 2)]
    runs = all_runs(course)
    done = [course.get(f"/runs/{run['id']}") for run in runs if run["status"] == "finished"]
    return [
        none("runs that didn't finish", len(runs) - len(done)),
        none(
            "runs without their 3 entrants", sum(sum(not row["bot"] for row in run["standings"]) != 3 for run in done)
        ),
        none("faults", sum(row["faults"] for run in done for row in run["standings"])),
        judge("memory over that after the warm-up", last.megabytes / first.megabytes, MEMORY_TARGET, "x"),
        judge("database descriptors gained", last.database_descriptors - first.database_descriptors, POOLED, ""),
        none("other descriptors gained", last.other_descriptors - first.other_descriptors),
        none("processes gained", last.processes - first.processes),
    ]


PARTS = {part.__name__: part for part in (crowd, rush, schedule, term)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="all of them by default")
    chosen = parser.parse_args().part
    met = []
    for name in [chosen] if chosen else PARTS:
        with tempfile.TemporaryDirectory() as folder, server_process(Path(folder, "data"), "--workers", "2") as course:
            met += PARTS[name](course)
            met.append(none('"database is locked" in the log', course.log.read_text().count("database is locked")))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
