"""The cost of `simulate` in the two-day game: `python -m benchmarks.laptop.simulate`. Exits 1 on a missed target."""

import argparse
import resource
import sys
import time
from unittest.mock import patch

from agent_sdk import simulate
from agent_sdk.games.adx.market.auction import play_day
from agent_sdk.games.adx.short import game as short_games
from sample_agents import QualitySeeker, RandomBidder, Shading, Truthful

FIELD = ([RandomBidder, Truthful, Shading, QualitySeeker] * 3)[:10]
GAMES = 200
REPEATS = 7
TARGET_RATIO = 2
TARGET_GROWTH = 1.1


def play(games):
    results = simulate("adx-two-day", FIELD, games=games, seed=1, keep_records=False)
    if any(row.faults for row in results.standings):
        sys.exit("an agent faulted, so these aren't whole games")


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def speed():
    with patch.object(short_games, "play_day", wraps=play_day) as spy:
        play(GAMES)
    days = [call.args for call in spy.call_args_list]
    assert len(days) == 2 * GAMES

    def auctions():
        for arguments in days:
            play_day(*arguments)

    times = [(cpu_seconds(lambda: play(GAMES)), cpu_seconds(auctions)) for _ in range(REPEATS)]
    whole, bare = (min(column) / GAMES for column in zip(*times, strict=True))
    met = whole / bare <= TARGET_RATIO
    print(f"A game: {whole * 1000:.2f} ms, or {1 / whole:.0f} a second. Its two auction days: {bare * 1000:.2f} ms.")
    print(f"Ratio {whole / bare:.2f}, target at most {TARGET_RATIO} {'met' if met else 'MISSED'}")
    return met


def peak_after(games):
    play(games)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def memory(games):
    few = max(1, games // 100)
    before, after = peak_after(few), peak_after(games)
    met = after / before <= TARGET_GROWTH
    print(f"Peak memory: {before:.1f} MB after {few:,} games, {after:.1f} MB after {games:,}.")
    print(f"Ratio {after / before:.2f}, target at most {TARGET_GROWTH} {'met' if met else 'MISSED'}")
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100_000, help="games in the test of memory")
    # Memory goes first, since the orders that the test of speed keeps would raise the peak and hide growth.
    met = [memory(parser.parse_args().games), speed()]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
