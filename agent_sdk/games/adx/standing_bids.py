"""Which bids stood for a user type at each moment of a day, worked out from a record."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from agent_sdk.games.adx.engine.outcomes import BidResult, OrderResult
from agent_sdk.games.adx.engine.segments import USER_TYPES

Orders = Iterable[tuple[int, OrderResult]]
"""A day's campaigns, each with its seat."""

SeatBids = Sequence[tuple[int, BidResult]]


class Spell(NamedTuple):
    """A part of a day in which the same bids stood. Times are fractions of the day."""

    start: float
    end: float
    bids: dict[int, float]
    """Each seat's highest."""
    sold: bool
    """Whether the highest won anything. One that couldn't pay for its first user never really led."""


def bids_by_user_type(orders: Orders) -> dict[str, list[tuple[int, BidResult]]]:
    """Those that stood, each with its seat."""
    found: dict[str, list[tuple[int, BidResult]]] = {kind.name: [] for kind in USER_TYPES}
    for seat, order in orders:
        for bid in order["bids"]:
            if bid["stopped"] != "below-reserve":
                found[bid["user_type"]].append((seat, bid))
    return found


def stood_until(bid: BidResult) -> float:
    return 1.0 if bid["stopped_at"] is None or bid["stopped"] == "outbid" else bid["stopped_at"]


def spells(bids: SeatBids) -> Iterator[Spell]:
    """One user type's whole day. Bids only ever leave, so between two withdrawals nothing changes."""
    ends = [(stood_until(bid), seat, bid) for seat, bid in bids]
    for start, end in pairwise(sorted({0.0, 1.0, *(until for until, _, _ in ends)})):
        standing = [(seat, bid) for until, seat, bid in ends if until > start]
        highest: dict[int, float] = {}
        for seat, bid in standing:
            highest[seat] = max(bid["bid"], highest.get(seat, 0.0))
        top = max(highest.values(), default=0.0)
        won = (times for _, bid in standing if bid["bid"] == top for times in bid["prices"])
        yield Spell(start, end, highest, any(since < end and until > start for since, until, _ in won))
