"""This tree against a released commit: `python -m benchmarks.hosted.release`. Linux only. Exits 1 on a missed target.

It installs the commit in a temporary folder, and checks that both give the same scores.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from benchmarks.hosted.hosting import TIT_FOR_TAT
from benchmarks.hosted.uploads import AGENT, cpu_seconds, family
from server.sandbox.archive import pack
from tests.support import servers

ROOT = Path(__file__).parents[2]
IN_PROCESS = """
import time
from agent_sdk import simulate
from sample_agents import QualitySeeker, RandomBidder, Shading, Truthful
field, times = ([RandomBidder, Truthful, Shading, QualitySeeker] * 3)[:10], []
for _ in range(3):
    start = time.process_time()
    results = simulate("adx-two-day", field, games=200, seed=1, keep_records=False)
    times.append(time.process_time() - start)
print([min(times) / 200, [row.mean for row in results.standings]])
"""
UPLOADS = {
    "prisoners-dilemma": (0.5, 10, {}, lambda number: f"{TIT_FOR_TAT}    name = 'agent-{number}'"),
    "adx-two-day": (0.7, 20, {"games": 30}, lambda number: AGENT.format(number=number, hangs_from="float('inf')")),
}


def install(commit, folder):
    folder.mkdir()
    tree = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "x"], cwd=folder, input=tree, check=True)
    sync = ["sync", "--quiet", "--locked", "--no-default-groups", "--compile-bytecode", "--python", sys.executable]
    subprocess.run([ROOT / ".tools/bin/uv", *sync], cwd=folder, check=True)
    return str(folder / ".venv/bin/python")


def judge(what, pythons, measure, repeats, target):
    """The two sides take turns and each one's best counts, since a neighbour's load only ever adds time."""
    times = [[measure(python) for python in pythons] for _ in range(repeats)]
    ours, theirs = map(min, zip(*times, strict=True))
    ratio = ours / theirs
    verdict = "met" if ratio <= target else "MISSED"
    print(f"{what}: {ours * 1e3:,.2f} ms against {theirs * 1e3:,.2f}, or {ratio:.2f}; target {target} {verdict}")
    return ratio <= target


def in_process(pythons, folder):
    means = []

    def measure(python):
        seconds, own = json.loads(subprocess.check_output([python, "-c", IN_PROCESS], cwd=folder))
        means.append(own)
        assert own == means[0], "the same seed gave other scores"
        return seconds

    return judge("A two-day game in process, CPU", pythons, measure, 7, 0.75)


def arena_test(pythons, folder):
    def measure(python, command=("test", "my_agent.py")):
        start = time.perf_counter()
        subprocess.run([python, "-P", "-m", "server.cli", *command], cwd=folder, capture_output=True, check=True)
        return time.perf_counter() - start

    measure(pythons[0], ("new", "adx-two-day"))
    return judge("arena test, wall time", pythons, measure, 7, 1)


def upload_run(pythons, folder, game):
    target, entrants, size, source = UPLOADS[game]
    with ExitStack() as stack:
        courses = {}
        for number, python in enumerate(pythons):
            with patch.object(servers, "ARENA", [python, *servers.ARENA[1:]]):
                course = courses[python] = stack.enter_context(servers.server_process(folder / f"{game}-{number}"))
            course.create(game=game, entry="upload", **size)
            for entrant in range(entrants):
                archive, token = pack({"agent.py": source(entrant).encode()}), course.entrant(f"student-{entrant}")
                course.call("POST", "/competitions/c/submissions", token, content=archive)

        def measure(python):
            course = courses[python]
            before, run_id = cpu_seconds(family(course)), course.start()
            while (run := course.get(f"/runs/{run_id}"))["status"] in ("queued", "running"):
                time.sleep(0.5)
            assert [(row["bot"], row["faults"]) for row in run["standings"]] == [(False, 0)] * entrants, run
            return (cpu_seconds(family(course)) - before) / run["total"]

        return judge(f"A game of an upload run of {game}, CPU", pythons, measure, 5, target)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default="f5d2180")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pythons = [sys.executable, install(parser.parse_args().commit, folder / "release")]
        for python, root in zip(pythons, (ROOT, folder / "release"), strict=True):
            subprocess.run(
                [python, "-m", "compileall", "-q", "agent_sdk", "sample_agents", "server"], cwd=root, check=True
            )
        met = [in_process(pythons, folder), arena_test(pythons, folder)]
        met += [upload_run(pythons, folder, game) for game in UPLOADS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
