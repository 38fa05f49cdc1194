"""A day of auctions as a record keeps it. `Campaign` and the reports are the same facts as students see them."""

from typing import Literal, TypedDict

LimitKind = Literal["entry-limit", "day-limit"]


class PlainCampaign(TypedDict):
    id: int
    market_segment: str
    reach: int
    budget: float
    start_day: int
    end_day: int


class BidResult(TypedDict):
    user_type: str
    bid: float
    impressions: int
    cost: float
    stopped: LimitKind | Literal["outbid", "below-reserve"] | None
    stopped_at: float | None
    prices: list[list[float]]


class OrderResult(TypedDict):
    impressions: int
    cost: float
    bids: list[BidResult]
