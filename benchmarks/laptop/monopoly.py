"""The Monopoly study against a plain loop, and its memory: `python -m benchmarks.laptop.monopoly`."""

import sys
import time
import tracemalloc

from agent_sdk import simulate_monopoly
from tests.agent_sdk.monopoly.plain_loop import play_games

GAMES = 10_000


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def peak_megabytes(rounds):
    tracemalloc.start()
    simulate_monopoly(games=GAMES, rounds=rounds)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def main():
    times = [(seconds(lambda: play_games(GAMES)), seconds(lambda: simulate_monopoly(games=GAMES))) for _ in range(3)]
    plain, fast = map(min, zip(*times, strict=True))
    short, long = peak_megabytes(100), peak_megabytes(2000)
    print(f"{GAMES:,} games: {fast:.2f} s, {plain:.2f} s in a plain loop: {plain / fast:.1f}x (at least 10)")
    print(f"Peak memory: {short:.2f} MB at 100 rounds, {long:.2f} MB at 2,000: {long / short:.2f}x (at most 1.05)")
    return 0 if plain >= 10 * fast and long <= 1.05 * short else 1


if __name__ == "__main__":
    sys.exit(main())
