"""The N-day game's sample agents: `python -m benchmarks.laptop.n_day`. Exits 1 unless `careful` is clearly better."""

import sys

from agent_sdk import compare
from sample_agents import Careful, NDayRandomBidder, Plain


def main():
    met = []
    for name, field in (("plain agents", [Plain] * 9), ("house bots", [Plain, NDayRandomBidder, Careful] * 3)):
        result = compare("adx-n-day", Plain, Careful, field, games=500, seed=2, workers=-1)
        print(f"Among {name}, careful less plain: {result.difference:+.0f} +/- {result.margin:.0f}")
        met.append(result.difference > result.margin)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
