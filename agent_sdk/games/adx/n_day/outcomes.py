"""An N-day game as its record keeps it, and one seat's view of that."""

from typing import Literal, NotRequired, TypedDict

from agent_sdk.games.adx.engine.outcomes import OrderResult, PlainCampaign
from agent_sdk.games.adx.outbid import Outbid


class Result(OrderResult):
    campaign: PlainCampaign
    total_impressions: int
    quality: float | None  # None until the campaign's last day
    revenue: float


class CampaignBid(TypedDict):
    campaign_id: int
    bid: float
    result: Literal["won", "lost", "dropped"]
    budget: float | None


class Side(TypedDict):
    campaigns: list[Result]
    campaign_bids: list[CampaignBid]
    quality: float
    profit: float  # so far


class _Public(TypedDict):
    day: int
    users: list[int]
    offers: list[PlainCampaign]


class Day(_Public):
    seats: list[Side]


class Outcomes(TypedDict):
    days: list[Day]


class SeatDay(_Public, Side):
    """What one seat knows of a day."""


class View(TypedDict):
    days: list[SeatDay]
    outbid: NotRequired[list[Outbid]]


def seat_day(day: Day, seat: int) -> SeatDay:
    return {"day": day["day"], "users": day["users"], "offers": day["offers"], **day["seats"][seat]}
