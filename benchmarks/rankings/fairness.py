"""Measures the luck left in standings: `python -m benchmarks.rankings.fairness`. Exits 1 on a missed target."""

import argparse
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from agent_sdk import SimpleBidEntry, TwoDaysBidBundle, TwoDaysTwoCampaignsAgent, simulate
from sample_agents.adx.two_day import QualitySeeker, RandomBidder, Shading, Truthful

DEALINGS = ("duplicate", "independent")
VARIANCE_TARGET = 0.5
COVERAGE_TARGET = (0.92, 0.98)


class Tuned(TwoDaysTwoCampaignsAgent):
    """Bids a multiple of an impression's worth, up to a multiple of the budget; `eager` scales both on day 1."""

    def __init__(self, bid, limit, eager=1.0):
        self.bid, self.limit, self.eager = bid, limit, eager

    def get_bid_bundle(self, day):
        campaign = self.get_second_campaign() or self.get_first_campaign()
        budget = campaign.budget * (self.eager if day == 1 else 1)
        entry = SimpleBidEntry(campaign.market_segment, self.bid * budget / campaign.reach, self.limit * budget)
        return TwoDaysBidBundle(day, campaign.id, self.limit * budget, [entry])


# What a class might hand in. It was fixed before any result was seen; changing it to suit a target proves nothing.
BIDDERS = [
    *(partial(Shading, share / 100) for share in range(40, 100, 5)),
    *[Truthful] * 3,
    *[RandomBidder] * 2,
    *[QualitySeeker] * 2,
    *(partial(Tuned, bid, limit) for bid, limit in [(0.6, 1.0), (0.8, 0.5), (0.9, 0.7), (1.0, 0.6), (1.2, 0.8)]),
    *(partial(Tuned, bid, bid, eager) for bid in (0.6, 0.8) for eager in (1.2, 1.5)),
    partial(Tuned, 1.5, 1.5),  # two who overspend
    partial(Tuned, 2.0, 2.0),
]
FIELD = {f"bidder-{number}": factory for number, factory in enumerate(BIDDERS)}


def play_run(dealing, games, seed):
    """The lead and the margin of each bidder."""
    rows = {row.name: row for row in simulate("adx-two-day", FIELD, games=games, seed=seed, dealing=dealing).standings}
    if faulty := [name for name, row in rows.items() if row.faults]:
        raise RuntimeError(f"these bidders faulted: {faulty}")
    return [(rows[name].lead, rows[name].margin) for name in FIELD]


def covered(leads, margins):
    """By run and bidder: whether the interval holds the truth, which is the bidder's mean lead in all other runs."""
    truths = (leads.sum(axis=0) - leads) / (len(leads) - 1)
    return np.abs(leads - truths) <= margins


def variance_ratio(duplicate, independent):
    return duplicate.var(axis=0, ddof=1).mean() / independent.var(axis=0, ddof=1).mean()


def resampled(statistic, *samples):
    """A 95% bootstrap interval. Whole runs are drawn, because the bidders of one run share their luck."""
    chance = np.random.default_rng(0)
    values = [statistic(*(chance.choice(runs, len(runs)) for runs in samples)) for _ in range(1000)]
    return np.percentile(values, [2.5, 97.5])


def verdict(met):
    return "met" if met else "MISSED"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="with each dealing")
    parser.add_argument("--games", type=int, default=100, help="for each bidder in a run")
    options = parser.parse_args()
    if options.runs < 10 or options.games <= 10:
        parser.error("it takes at least 10 runs, and more than 10 games so that there are two deals")
    print(f"{len(FIELD)} bidders, {options.games} games each, {options.runs} runs with each dealing")
    leads, met = {}, []
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for index, dealing in enumerate(DEALINGS):
            seeds = range(index * options.runs, (index + 1) * options.runs)
            runs = np.array(list(pool.map(partial(play_run, dealing, options.games), seeds)))
            leads[dealing], margins = runs[..., 0], runs[..., 1]
            hits = covered(leads[dealing], margins)
            met.append(COVERAGE_TARGET[0] <= hits.mean() <= COVERAGE_TARGET[1])
            low, high = resampled(np.mean, hits)
            print(
                f"{dealing}: error variance {leads[dealing].var(axis=0, ddof=1).mean():,.0f}, "
                f"mean margin {margins.mean():.1f}, spread of the true leads {leads[dealing].mean(axis=0).std():.1f}\n"
                f"  coverage {hits.mean():.1%} ({low:.1%} to {high:.1%}), lowest bidder's {hits.mean(axis=0).min():.0%}"
                f"  target {COVERAGE_TARGET[0]:.0%} to {COVERAGE_TARGET[1]:.0%} {verdict(met[-1])}"
            )
    ratio, (low, high) = variance_ratio(*leads.values()), resampled(variance_ratio, *leads.values())
    met.append(ratio <= VARIANCE_TARGET)
    print(
        f"Error variance, duplicate over independent: {ratio:.2f} ({low:.2f} to {high:.2f})"
        f"  at most {VARIANCE_TARGET} {verdict(met[-1])}"
    )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
