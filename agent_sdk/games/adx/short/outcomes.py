"""A one-day or two-day game as its record keeps it, and one seat's view of that."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from agent_sdk.games.adx.engine.auction import Order
from agent_sdk.games.adx.engine.bids import PlainBundle
from agent_sdk.games.adx.engine.campaigns import load_campaign, quality_score
from agent_sdk.games.adx.engine.outcomes import OrderResult, PlainCampaign
from agent_sdk.games.adx.engine.reports import DayReport, load_report
from agent_sdk.games.adx.outbid import Outbid
from agent_sdk.games.adx.settings import ShortSettings


class Result(OrderResult):
    campaign: PlainCampaign
    quality: float
    revenue: float
    profit: float


class Day(TypedDict):
    day: int
    users: list[int]
    seats: list[Result]


class Outcomes(TypedDict):
    days: list[Day]


class SeatDay(Result):
    day: int
    users: list[int]


class View(TypedDict):
    revenue: str
    days: list[SeatDay]
    outbid: NotRequired[list[Outbid]]


def settle(campaign: PlainCampaign, own: OrderResult, settings: ShortSettings) -> Result:
    quality = quality_score(own["impressions"], campaign["reach"])
    served = quality if settings.revenue == "sigmoid" else min(own["impressions"] / campaign["reach"], 1.0)
    revenue = campaign["budget"] * served
    return {**own, "campaign": campaign, "quality": quality, "revenue": revenue, "profit": revenue - own["cost"]}


def orders_of(day: Day, actions: Sequence[PlainBundle | None]) -> list[Order]:
    return [Order(seat, each["campaign"]["market_segment"], actions[seat]) for seat, each in enumerate(day["seats"])]


def seat_days(days: list[Day], seat: int) -> list[SeatDay]:
    return [{"day": day["day"], "users": day["users"], **day["seats"][seat]} for day in days]


def day_report(day: SeatDay) -> DayReport:
    return load_report(day["day"], load_campaign(day["campaign"]), day["users"], day)
