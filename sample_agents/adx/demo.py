"""The class of `arena demo`. Each student began with the starter, and had an idea of their own."""

from collections.abc import Callable
from functools import partial

from agent_sdk import SimpleBidEntry, TwoDaysBidBundle, TwoDaysTwoCampaignsAgent
from sample_agents.adx.two_day import QualitySeeker, Truthful

GAME = "adx-two-day"
VISITOR = "my-agent"

Shares = dict[int, tuple[float, float]]
"""By day: the bid, as a share of what an impression is worth, and the limit, as a share of the budget."""

SHARES: dict[str, Shares] = {
    VISITOR: {1: (1.1, 1.0), 2: (1.2, 1.2)},  # it still pays for quality on day 2, as its review should find
    "early-bird": {1: (1.2, 1.0), 2: (0.8, 0.5)},
    "bargain-hunter": {1: (0.5, 0.5), 2: (0.5, 0.5)},
    "steady": {1: (0.8, 0.8), 2: (0.8, 0.8)},
    "tight-purse": {1: (1.0, 0.5), 2: (1.0, 0.4)},
    "late-bloomer": {1: (0.6, 0.6), 2: (1.0, 0.8)},
    "long-game": {1: (1.0, 1.3), 2: (0.6, 0.6)},
    "just-under": {1: (0.95, 0.95), 2: (0.95, 0.95)},
}
NEXT_IDEA: Shares = {1: (1.05, 0.9), 2: (0.7, 0.5)}


class Classmate(TwoDaysTwoCampaignsAgent):
    def __init__(self, shares: Shares) -> None:
        self.shares = shares

    def get_bid_bundle(self, day: int) -> TwoDaysBidBundle:
        campaign = self.get_second_campaign() or self.get_first_campaign()
        bid, limit = (share * campaign.budget for share in self.shares[day])
        entry = SimpleBidEntry(campaign.market_segment, bid / campaign.reach, limit)
        return TwoDaysBidBundle(day, campaign.id, limit, [entry])


FIELD: dict[str, Callable[[], TwoDaysTwoCampaignsAgent]] = {
    **{name: partial(Classmate, shares) for name, shares in SHARES.items()},
    **{bot.name: bot for bot in (Truthful, QualitySeeker)},
}


def upload(name: str, shares: Shares) -> str:
    """A classmate's `agent.py`. It stands alone, since the grades point out whoever imports a sample agent."""
    return f"""\
from agent_sdk import SimpleBidEntry, TwoDaysBidBundle, TwoDaysTwoCampaignsAgent

SHARES = {shares}  # by day: for the bid, and for the limit


class MyAgent(TwoDaysTwoCampaignsAgent):
    name = {name!r}

    def get_bid_bundle(self, day):
        campaign = self.get_second_campaign() or self.get_first_campaign()
        bid, limit = (share * campaign.budget for share in SHARES[day])
        entry = SimpleBidEntry(campaign.market_segment, bid / campaign.reach, limit)
        return TwoDaysBidBundle(day, campaign.id, limit, [entry])
"""
