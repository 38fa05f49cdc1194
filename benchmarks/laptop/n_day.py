"""The N-day game: its speed against the user-by-user auction, and its bots. Run `python -m benchmarks.laptop.n_day`."""

import sys
import time
from unittest.mock import patch

import numpy as np

from agent_sdk import compare, simulate
from agent_sdk.games.adx.n_day import state as n_day_state
from sample_agents import Careful, NDayRandomBidder, Plain
from tests.agent_sdk.games.adx import plain_auction

TARGET = 15
GAMES = 10


def user_by_user(*day):
    """The reference gives totals only, which is all that plain agents read."""
    users, results = plain_auction.play_day(*day)
    return users, [result | {"bids": []} for result in results]


def seconds_a_game():
    start = time.process_time()
    results = simulate("adx-n-day", [Plain] * 10, games=GAMES, seed=1)
    assert not any(row.faults for row in results.standings)
    return (time.process_time() - start) / GAMES


def main():
    times = []
    for _ in range(3):
        with patch.object(n_day_state, "play_day", user_by_user):
            slow = seconds_a_game()
        times.append((slow, seconds_a_game()))
    slow, fast = np.min(times, axis=0)
    print(f"A game of ten plain agents: {1000 * fast:.1f} ms, {1000 * slow:.0f} ms user by user")
    print(f"Ratio: {slow / fast:.1f} (at least {TARGET})")
    met = [slow / fast >= TARGET]
    for name, field in (("plain agents", [Plain] * 9), ("house bots", [Plain, NDayRandomBidder, Careful] * 3)):
        result = compare("adx-n-day", Plain, Careful, field, games=500, seed=2, workers=-1)
        print(f"Among {name}, careful less plain: {result.difference:+.0f} +/- {result.margin:.0f}")
        met.append(result.difference > result.margin)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
