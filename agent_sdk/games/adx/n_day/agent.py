"""The class that students subclass for the N-day game, and the actions that it hands in."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, SupportsFloat

from agent_sdk.core.agent import Agent
from agent_sdk.games.adx.engine.bids import BidBundle
from agent_sdk.games.adx.engine.campaigns import Campaign
from agent_sdk.games.adx.engine.reports import DayReport


@dataclass(frozen=True, slots=True)
class NDayObservation:
    """What a seat knows at the start of a day."""

    day: int
    days: int
    quality: float
    profit: float
    campaigns: tuple[Campaign, ...]
    """Its own that are active today."""
    offers: tuple[Campaign, ...]
    """Up for auction today, and starting tomorrow. Their budgets are the most that may be bid."""
    reports: tuple[DayReport, ...]
    """Yesterday's, one for each campaign that was active."""


@dataclass(frozen=True)
class NDayAction:
    """What the agent's two methods returned, unchecked."""

    ad_bids: Any
    campaign_bids: Any


def bid_range(reach: int) -> tuple[float, float]:
    return reach / 10, float(reach)


class NDaysNCampaignsAgent(Agent):
    """Plays `adx-n-day`. Write `get_ad_bids` and `get_campaign_bids`; each is called once a day."""

    _arena_observation: NDayObservation
    _arena_reports: tuple[DayReport, ...] = ()

    @abstractmethod
    def get_ad_bids(self) -> Iterable[BidBundle]:
        """Return today's bundles, at most one for each active campaign."""
        raise NotImplementedError

    @abstractmethod
    def get_campaign_bids(self, campaigns: tuple[Campaign, ...]) -> Mapping[Campaign, SupportsFloat]:
        """Return the least budget that you would take for each offered campaign that you want."""
        raise NotImplementedError

    def get_current_day(self) -> int:
        return self._arena_observation.day

    def get_last_day(self) -> int:
        return self._arena_observation.days

    def get_active_campaigns(self) -> tuple[Campaign, ...]:
        return self._arena_observation.campaigns

    def get_cumulative_reach(self, campaign: Campaign) -> int:
        """The campaign's impressions that count, before today."""
        return sum(report.impressions for report in self._arena_reports if report.campaign.id == campaign.id)

    def get_cumulative_cost(self, campaign: Campaign) -> float:
        return sum((report.cost for report in self._arena_reports if report.campaign.id == campaign.id), 0.0)

    def get_quality_score(self) -> float:
        return self._arena_observation.quality

    def get_cumulative_profit(self) -> float:
        """What ended campaigns have paid, less all costs so far."""
        return self._arena_observation.profit

    def get_day_reports(self, day: int) -> tuple[DayReport, ...]:
        """One for each campaign that was active on an earlier day."""
        return tuple(report for report in self._arena_reports if report.day == day)

    @staticmethod
    def clip_campaign_bid(campaign: Campaign, bid: SupportsFloat) -> float:
        """The nearest bid that is allowed: from a tenth of the reach to the reach."""
        low, high = bid_range(campaign.reach)
        return min(max(float(bid), low), high)
