"""Ranks the two-day sample agents in one field: `python -m benchmarks.laptop.ladder`. Exits 1 on a missed target."""

import argparse
import statistics
import sys
import time
from collections import defaultdict
from itertools import cycle, islice

import numpy as np

import sample_agents
from agent_sdk import TwoDaysTwoCampaignsAgent, simulate
from agent_sdk.core.figures.intervals import margin_of
from sample_agents import Planner

SEATS = 10
CPU_LIMIT = 1.0  # a hosted agent's default, in seconds a game


def rivals():
    samples = (getattr(sample_agents, name) for name in sample_agents.__all__)
    return [agent for agent in samples if issubclass(agent, TwoDaysTwoCampaignsAgent) and agent is not Planner]


def timed_planner(seconds):
    class Timed(Planner):
        name = Planner.name

        def get_bid_bundle(self, day):
            if day == 1:
                seconds.append(0.0)
            start = time.process_time()
            bundle = super().get_bid_bundle(day)
            seconds[-1] += time.process_time() - start
            return bundle

    return Timed


def deal_means(rows, entrant_key):
    """Each entrant's mean score in each deal."""
    scores = defaultdict(lambda: defaultdict(list))
    for row in rows:
        scores[entrant_key(row)][row["deal"]].append(row["score"])
    return {key: np.array([statistics.mean(deal) for deal in deals.values()]) for key, deals in scores.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=600)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    seconds = []
    field = [timed_planner(seconds), *islice(cycle(rivals()), SEATS - 1)]
    results = simulate("adx-two-day", field, games=options.games, seed=options.seed)
    for row in results.standings:
        print(f"{row.rank:>2} {row.name:<16}mean {row.mean:>6.0f}  lead {row.lead:>6.0f}  faults {row.faults}")
    met = [not any(row.faults for row in results.standings)]

    means = deal_means(results.rows(), lambda row: row["agent"])
    print(f"\n{'Agent':<16}{'mean':>8}{'behind planner':>16}{'margin':>8}")
    for name in sorted(means, key=lambda name: -means[name].mean()):
        line = f"{name:<16}{means[name].mean():>8.0f}"
        if name != Planner.name:
            gaps = means[Planner.name] - means[name]
            margin = margin_of(gaps) or float("inf")
            met.append(gaps.mean() > margin)
            line += f"{gaps.mean():>16.0f}{margin:>8.0f}  {'met' if met[-1] else 'MISSED'}"
        print(line)

    met.append(max(seconds) < CPU_LIMIT)
    print(f"\nPlanner's CPU a game: mean {statistics.mean(seconds):.2f} s, worst {max(seconds):.2f} s", end="  ")
    print(f"limit {CPU_LIMIT} s {'met' if met[-1] else 'MISSED'}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
