"""Times commands from start to exit: `python -m benchmarks.laptop.commands`. Exits 1 on a missed target."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.commands import ARENA

REPEATS = 5
TARGET_SECONDS = {"--help": 0.5, "test my_agent.py": 4, "demo": 20}


def seconds(command, folder):
    start = time.perf_counter()
    result = subprocess.run([*ARENA, *command.split()], cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"arena {command} exited with {result.returncode}:\n{result.stderr}")
    return time.perf_counter() - start


def main():
    times = {command: [] for command in TARGET_SECONDS}
    with tempfile.TemporaryDirectory() as folder:
        seconds("new adx-two-day my_agent.py", Path(folder))
        for _ in range(REPEATS):  # they take turns, so that a busy spell doesn't fall on one command alone
            for command in times:
                times[command].append(seconds(command, Path(folder)))
    print(f"{'Command':<26}{'best, s':>9}{'median, s':>11}{'worst, s':>10}")
    met = []
    for command, target in TARGET_SECONDS.items():
        best, median, worst = (summary(times[command]) for summary in (min, statistics.median, max))
        met.append(median < target)
        verdict = f"target {target} s {'met' if met[-1] else 'MISSED'}"
        print(f"arena {command:<20}{best:>9.2f}{median:>11.2f}{worst:>10.2f}  {verdict}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
