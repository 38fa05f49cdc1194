"""A one-day or two-day game as its record keeps it, and one seat's view of that."""

from typing import NotRequired, TypedDict

from agent_sdk.games.adx.engine.campaigns import load_campaign
from agent_sdk.games.adx.engine.outcomes import OrderResult, PlainCampaign
from agent_sdk.games.adx.engine.reports import DayReport, load_report
from agent_sdk.games.adx.outbid import Outbid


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


def seat_days(days: list[Day], seat: int) -> list[SeatDay]:
    return [{"day": day["day"], "users": day["users"], **day["seats"][seat]} for day in days]


def day_report(day: SeatDay) -> DayReport:
    return load_report(day["day"], load_campaign(day["campaign"]), day["users"], day)
