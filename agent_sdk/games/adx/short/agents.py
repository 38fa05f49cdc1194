"""The classes that students subclass for the one-day and two-day games."""

from abc import abstractmethod
from dataclasses import dataclass

from agent_sdk.core.agent import Agent
from agent_sdk.games.adx.engine.bids import OneDayBidBundle, TwoDaysBidBundle
from agent_sdk.games.adx.engine.campaigns import Campaign
from agent_sdk.games.adx.engine.reports import DayReport


@dataclass(frozen=True, slots=True)
class AdxObservation:
    """What a seat knows in the one-day and two-day games. Today's campaign is the last one."""

    day: int
    campaigns: tuple[Campaign, ...]
    quality: float
    reports: tuple[DayReport, ...]


class OneDayAgent(Agent):
    """Plays `adx-one-day`. Write `get_bid_bundle`."""

    _arena_observation: AdxObservation

    @abstractmethod
    def get_bid_bundle(self) -> OneDayBidBundle:
        """Return the bids for the campaign."""
        raise NotImplementedError

    def get_campaign(self) -> Campaign:
        return self._arena_observation.campaigns[0]


class TwoDaysTwoCampaignsAgent(Agent):
    """Plays `adx-two-day`. Write `get_bid_bundle`."""

    _arena_observation: AdxObservation

    @abstractmethod
    def get_bid_bundle(self, day: int) -> TwoDaysBidBundle:
        """Return the bids for the first campaign on day 1, and for the second on day 2."""
        raise NotImplementedError

    def get_first_campaign(self) -> Campaign:
        return self._arena_observation.campaigns[0]

    def get_second_campaign(self) -> Campaign | None:
        """None on day 1. Its budget is already multiplied by the quality score."""
        campaigns = self._arena_observation.campaigns
        return campaigns[1] if len(campaigns) > 1 else None

    def get_quality_score(self) -> float:
        """1 on day 1; on day 2, the score that day 1 earned."""
        return self._arena_observation.quality

    def get_day_report(self, day: int) -> DayReport | None:
        """The report of a day, or None if that day isn't over."""
        return next((report for report in self._arena_observation.reports if report.day == day), None)
