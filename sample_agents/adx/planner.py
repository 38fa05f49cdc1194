"""The sample agent to beat."""

import math
from collections.abc import Iterator
from itertools import product
from statistics import fmean

import numpy as np

from agent_sdk import (
    Campaign,
    MarketSegment,
    OneDayBidBundle,
    SimpleBidEntry,
    TwoDaysBidBundle,
    TwoDaysTwoCampaignsAgent,
    UserTypeReport,
    quality_score,
    simulate_day,
)

SEGMENTS = [segment for segment in MarketSegment if len(segment.user_types) <= 2]

BIDS = (0.0, 0.3, 0.6, 0.75, 0.9, 1.02, 1.3)  # in dollars
LIMITS = (0.0, 0.1, 0.2, 0.35, 0.5, 0.7, 1.0, 1.4)  # in dollars for each impression of reach
CHOICES = list(product(BIDS, LIMITS))

# By default, second campaigns have a mean reach of 1,000, and about this much of their budget ends up as profit.
WORTH_OF_QUALITY = 550.0

SHARES = np.linspace(0, 8, 161)
QUALITIES = [quality_score(share, 1) for share in SHARES]


def with_limit(report: UserTypeReport, limit: float) -> tuple[float, float]:
    """The impressions and the cost of a bid that had no limit, had it had this one."""
    winning_time = sum(end - start for start, end, _ in report.prices)
    impressions = cost = 0.0
    for start, end, price in report.prices:
        users = report.impressions * (end - start) / winning_time
        if cost + users * price > limit:
            return impressions + (limit - cost) / price, limit
        impressions, cost = impressions + users, cost + users * price
    return impressions, cost


class Planner(TwoDaysTwoCampaignsAgent):
    """Imagines many tables of likely opponents, and picks the bids and limits that do best on average.

    It plays each imagined day once for every bid, with no limit. The report tells at what prices it won through the
    day, so what any limit would have done follows by arithmetic. On day 1 it also counts what the quality score will
    be worth on day 2.
    """

    name = "planner"

    def __init__(self, tables: int = 20) -> None:
        self.tables = tables

    def imagine_opponents(self, day: int) -> Iterator[tuple[Campaign, OneDayBidBundle]]:
        settings = self.get_settings()
        for number in range(settings.players - 1):
            segment = self.rng.choice(SEGMENTS)
            reach = max(
                1, int(segment.average_size * settings.users / 10_000 * self.rng.choice(settings.reach_factors))
            )
            quality = 1.0 if day == 1 else self.rng.choice((0.0, 0.1, 0.5, 1.0, 1.2, 1.3))
            bid = quality * self.rng.uniform(0.45, 1.1)
            limit = reach * max(bid, quality * self.rng.random())
            entry = SimpleBidEntry(segment, bid, limit)
            yield Campaign(-1 - number, segment, reach, quality * reach), OneDayBidBundle(-1 - number, limit, [entry])

    def try_choices(self, day: int, campaign: Campaign) -> Iterator[list[list[tuple[float, float]]]]:
        """For each imagined table, user type and choice: the impressions and the cost."""
        settings = self.get_settings()
        size = max(1, settings.players / 10) * max(1, settings.users / 10_000)  # a larger day takes longer to imagine
        for _ in range(max(1, round(self.tables / size))):
            opponents = dict(self.imagine_opponents(day))
            seed = self.rng.getrandbits(64)  # the same users for every bid, so that luck doesn't pick the winner
            results: list[list[tuple[float, float]]] = [[] for _ in campaign.market_segment.user_types]
            for bid in BIDS:
                mine = OneDayBidBundle(campaign.id, math.inf, [SimpleBidEntry(campaign.market_segment, bid, math.inf)])
                table = {campaign: mine} | opponents
                report = simulate_day(table.keys(), table.values(), seed=seed, settings=dict(settings))[0]
                for result, outcome in zip(results, report.bids, strict=True):
                    result += [with_limit(outcome, limit * campaign.reach) for limit in LIMITS]
            yield results

    def get_bid_bundle(self, day: int) -> TwoDaysBidBundle:
        campaign = self.get_second_campaign() or self.get_first_campaign()
        user_types = campaign.market_segment.user_types
        results = np.array(list(self.try_choices(day, campaign)))

        # A plan is one choice for each user type. There are at most two types, so all plans can be tried.
        plans = np.array(list(product(range(len(CHOICES)), repeat=len(user_types))))
        totals = results[:, np.arange(len(user_types)), plans].sum(axis=2)
        share, cost = totals[..., 0] / campaign.reach, totals[..., 1]
        settings, quality = self.get_settings(), np.interp(share, SHARES, QUALITIES)
        value = (quality if settings.revenue == "sigmoid" else np.minimum(share, 1)) * campaign.budget - cost
        if day == 1:
            value += WORTH_OF_QUALITY * (settings.users / 10_000 * fmean(settings.reach_factors) / 0.5) * quality

        best = [CHOICES[choice] for choice in plans[value.mean(axis=0).argmax()]]
        entries = [
            SimpleBidEntry(user_type, bid, limit * campaign.reach)
            for user_type, (bid, limit) in zip(user_types, best, strict=True)
        ]
        return TwoDaysBidBundle(day, campaign.id, math.inf, entries)
