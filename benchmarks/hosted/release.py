"""This tree against a released commit: `python -m benchmarks.hosted.release [ROW...]`. Linux only.

It installs the commit in a temporary folder, and checks that both give the same scores. Exits 1 on a missed target.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from operator import itemgetter
from pathlib import Path
from unittest.mock import patch

from benchmarks.hosted.uploads import AGENT, cpu_seconds, family
from server.sandbox.archive import pack
from tests.support import commands, servers

ROOT = Path(__file__).parents[2]
MATRIX_AGENTS = ROOT / "benchmarks/laptop/matrix_agents"
TARGET = 1.05
"""No slower, but for the noise."""
UPLOADS = {
    "adx-two-day": (20, {"games": 30}, lambda number: AGENT.format(number=number, hangs_from="float('inf')")),
}


def install(commit, folder):
    folder.mkdir()
    tree = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "x"], cwd=folder, input=tree, check=True)
    sync = ["sync", "--quiet", "--locked", "--no-default-groups", "--compile-bytecode", "--python", sys.executable]
    subprocess.run([ROOT / ".tools/bin/uv", *sync], cwd=folder, check=True)
    return str(folder / ".venv/bin/python")


def judge(what, pythons, measure, repeats):
    """The two sides take turns and each one's best counts, since a neighbour's load only ever adds time."""
    times = [[measure(python) for python in pythons] for _ in range(repeats)]
    ours, theirs = map(min, zip(*times, strict=True))
    ratio = ours / theirs
    verdict = "met" if ratio <= TARGET else "MISSED"
    print(f"{what}: {ours * 1e3:,.2f} ms against {theirs * 1e3:,.2f}, or {ratio:.2f}; target {TARGET} {verdict}")
    return ratio <= TARGET


def arena(python, folder, *arguments):
    command = [python, "-P", "-m", "server.cli", *arguments]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout


def judge_command(what, pythons, folder, arguments, scores_in, repeats):
    """By wall time, from the start of Python to its end."""
    scores = []

    def measure(python):
        start = time.perf_counter()
        printed = arena(python, folder, *arguments, "--seed", "1", "--json")
        seconds = time.perf_counter() - start
        scores.append(scores_in(json.loads(printed)))
        assert scores[-1] == scores[0], f"the same seed gave other scores: {scores}"
        return seconds

    return judge(f"{what}, wall time", pythons, measure, repeats)


def simulate(pythons, folder):
    def scores_in(document):
        return sorted((row["name"], row["mean"], row["games"]) for row in document["standings"])

    line = ["simulate", "tit_for_tat.py", "contrarian.py", "--game", "prisoners-dilemma", "--games", "500"]
    what = "arena simulate of two files in 1,000 matches, one worker"
    return judge_command(what, pythons, MATRIX_AGENTS, [*line, "--workers", "1"], scores_in, 5)


def compare(pythons, folder):
    arena(pythons[1], folder, "new", "adx-two-day")
    line = ["compare", "my_agent.py", "shading", "--games", "1000", "--workers", "1"]
    what = "arena compare of 1,000 two-day games, one worker"
    return judge_command(what, pythons, folder, line, itemgetter("means", "difference", "games"), 3)


def upload_run(pythons, folder, game):
    entrants, size, source = UPLOADS[game]
    with ExitStack() as stack:
        courses = {}
        for number, python in enumerate(pythons):
            with patch.object(commands, "ARENA", [python, *commands.ARENA[1:]]):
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

        return judge(f"A game of an upload run of {game}, CPU", pythons, measure, 5)


ROWS = {"simulate": simulate, "compare": compare, "upload": partial(upload_run, game="adx-two-day")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; by default all")
    parser.add_argument("--commit", default="9cb56aa")
    chosen = parser.parse_args()
    if unknown := set(chosen.rows) - ROWS.keys():
        parser.error(f"there is no row {min(unknown)}; the rows are {', '.join(ROWS)}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pythons = [sys.executable, install(chosen.commit, folder / "release")]
        for python, root in zip(pythons, (ROOT, folder / "release"), strict=True):
            subprocess.run(
                [python, "-m", "compileall", "-q", "agent_sdk", "sample_agents", "server"], cwd=root, check=True
            )
        met = [ROWS[row](pythons, folder) for row in chosen.rows or ROWS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
