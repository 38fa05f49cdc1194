"""Bid entries and bundles, and the rules that they must keep.

Making one never fails on a bad number: the referee judges it, and a bad bundle then costs only its own day. Each
remembers the line that made it, so that the verdict can point there.
"""

import dataclasses
import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import PurePath
from typing import Any, SupportsFloat, SupportsIndex

import numpy as np
from typing_extensions import TypedDict

from agent_sdk.core.errors import InvalidAction
from agent_sdk.core.plain import Plain
from agent_sdk.core.text import show
from agent_sdk.games.adx.engine.segments import COVERS, SEGMENTS, USER_TYPES, MarketSegment
from agent_sdk.games.adx.settings import MAX_BID

MAX_ENTRIES = 256

_ENUM_ORDER = {name: index for index, name in enumerate(SEGMENTS)}
_NUMBERS = (int, float, Real)
_set = object.__setattr__


def as_float(value: Any) -> Any:
    """A real number of any type as a float. Anything else stays as it is, for the check to name."""
    if type(value) is float:
        return value
    if isinstance(value, np.ndarray) and value.ndim == 0:  # what np.where makes of plain numbers
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, _NUMBERS):
        return value
    try:
        return float(value)
    except OverflowError:
        return -math.inf if value < 0 else math.inf


def _as_int(value: Any) -> Any:
    return int(value) if type(value) not in (int, bool) and isinstance(value, Integral) else value


class _Located:
    """Holds the origin outside the dataclass's fields, so that it is no part of the value."""

    __slots__ = ("_origin",)
    _origin: tuple[str, int] | None


def _caller() -> tuple[str, int] | None:
    frame = sys._getframe(2)
    return None if frame.f_globals is globals() else (frame.f_code.co_filename, frame.f_lineno)


@dataclass(frozen=True, slots=True, init=False)
class SimpleBidEntry(_Located):
    """Bid `bid` for each user in `market_segment`, spending at most `spending_limit` on them (`math.inf`: no limit)."""

    market_segment: MarketSegment
    bid: float
    spending_limit: float

    def __init__(self, market_segment: MarketSegment, bid: SupportsFloat, spending_limit: SupportsFloat) -> None:
        _set(self, "market_segment", market_segment)
        _set(self, "bid", as_float(bid))
        _set(self, "spending_limit", as_float(spending_limit))
        _set(self, "_origin", _caller())


def _fill(bundle: _Located, campaign_id: Any, day_limit: Any, entries: Any) -> None:
    _set(bundle, "campaign_id", _as_int(campaign_id))
    _set(bundle, "day_limit", as_float(day_limit))
    if isinstance(entries, (set, frozenset)):
        entries = sorted(entries, key=repr)  # a set's order differs between processes
    _set(bundle, "bid_entries", tuple(entries) if isinstance(entries, (list, Iterable)) else entries)


@dataclass(frozen=True, slots=True, init=False)
class OneDayBidBundle(_Located):
    """A campaign's bids for today, which together spend at most `day_limit`."""

    campaign_id: int
    day_limit: float
    bid_entries: tuple[SimpleBidEntry, ...]

    def __init__(
        self, campaign_id: SupportsIndex, day_limit: SupportsFloat, bid_entries: Iterable[SimpleBidEntry]
    ) -> None:
        _fill(self, campaign_id, day_limit, bid_entries)
        _set(self, "_origin", _caller())


@dataclass(frozen=True, slots=True, init=False)
class TwoDaysBidBundle(_Located):
    """A campaign's bids for `day`, which together spend at most `day_limit`."""

    day: int
    campaign_id: int
    day_limit: float
    bid_entries: tuple[SimpleBidEntry, ...]

    def __init__(
        self,
        day: SupportsIndex,
        campaign_id: SupportsIndex,
        day_limit: SupportsFloat,
        bid_entries: Iterable[SimpleBidEntry],
    ) -> None:
        _set(self, "day", _as_int(day))
        _fill(self, campaign_id, day_limit, bid_entries)
        _set(self, "_origin", _caller())


BidBundle = OneDayBidBundle | TwoDaysBidBundle


class PlainEntry(TypedDict):
    """A bid from 0 to 1,000,000 for each user of a market segment. A limit of null means none."""

    market_segment: str
    bid: float
    spending_limit: float | None


class PlainBundle(TypedDict):
    """One campaign's bids for one day, at most 256 entries. A limit of null means none."""

    day: int
    campaign_id: int
    day_limit: float | None
    bid_entries: list[PlainEntry]


def _invalid(value: object, message: str) -> InvalidAction:
    origin = getattr(value, "_origin", None)
    if origin and origin[0] == dataclasses.__file__:  # made by `replace`
        origin = None
    return InvalidAction(message, where=f"{PurePath(origin[0]).name}:{origin[1]}" if origin else None)


def _bad_limit(value: object, what: str, limit: object) -> InvalidAction:
    return _invalid(value, f"{what} is {show(limit)}; a limit must be a number, 0 or more (math.inf means none)")


def _check_entry(entry: Any, bundle: BidBundle) -> PlainEntry:
    if not isinstance(entry, SimpleBidEntry):
        raise _invalid(bundle, f"bid_entries holds {show(entry)}; each entry must be a SimpleBidEntry")
    segment, bid, limit = entry.market_segment, entry.bid, entry.spending_limit
    if type(segment) is not MarketSegment:
        raise _invalid(entry, f"the segment is {show(segment)}; it must be a MarketSegment, such as FEMALE_OLD")
    if type(bid) is not float or not 0 <= bid < math.inf:
        raise _invalid(entry, f"the bid for {segment} is {show(bid)}; a bid must be a finite number, 0 or more")
    if bid > MAX_BID:
        raise _invalid(entry, f"the bid for {segment} is {bid:,}; a bid must be at most {MAX_BID:,}")
    if type(limit) is not float or not limit >= 0:
        raise _bad_limit(entry, f"the spending limit for {segment}", limit)
    return {"market_segment": segment._name_, "bid": bid, "spending_limit": None if limit == math.inf else limit}


def precedence(entry: PlainEntry) -> tuple[float, float, int]:
    """Of the entries that cover a user type, the first in this order stands."""
    limit = entry["spending_limit"]
    return -entry["bid"], -math.inf if limit is None else -limit, _ENUM_ORDER[entry["market_segment"]]


def _standing(entries: list[PlainEntry]) -> list[PlainEntry]:
    """At most one for each user type. The others change nothing, and would only fill records."""
    kept, covered = [], set[int]()
    for entry in sorted(entries, key=precedence):
        if not covered.issuperset(covers := COVERS[entry["market_segment"]]):
            covered.update(covers)
            kept.append(entry)
    return kept


def check_bundle(bundle: Any, day: int, campaign_ids: tuple[int, ...], wanted: str) -> PlainBundle:
    """The bundle as plain data, if it is for `day` and one of the agent's active campaigns."""
    if not isinstance(bundle, BidBundle):
        raise InvalidAction(f"the agent returned {show(bundle)}; it must return a {wanted}")
    if isinstance(bundle, TwoDaysBidBundle) and (type(bundle.day) is not int or bundle.day != day):
        raise _invalid(bundle, f"the bundle is for day {show(bundle.day)}, but today is day {day}")
    if type(bundle.campaign_id) is not int or bundle.campaign_id not in campaign_ids:
        active = " or ".join(map(str, campaign_ids)) or "none"
        message = f"the bundle is for campaign {show(bundle.campaign_id)}, but the agent's campaign today is {active}"
        raise _invalid(bundle, message)
    limit, entries = bundle.day_limit, bundle.bid_entries
    if type(limit) is not float or not limit >= 0:
        raise _bad_limit(bundle, "the day limit", limit)
    if type(entries) is not tuple:
        raise _invalid(bundle, f"bid_entries is {show(entries)}; it must be a list of SimpleBidEntry")
    if len(entries) > MAX_ENTRIES:
        raise _invalid(bundle, f"the bundle has {len(entries):,} entries; the most allowed is {MAX_ENTRIES}")
    checked = [_check_entry(entry, bundle) for entry in entries]
    return {
        "day": day,
        "campaign_id": bundle.campaign_id,
        "day_limit": None if limit == math.inf else limit,
        "bid_entries": checked if len(checked) <= len(USER_TYPES) else _standing(checked),
    }


def _parse_limit(data: dict[str, Any], key: str) -> Any:
    limit = data.get(key, "missing")
    return math.inf if limit is None else limit


def _parse_entry(data: Plain) -> Any:
    if not isinstance(data, dict):
        return data
    segment: Any = data.get("market_segment", "missing")
    segment = SEGMENTS.get(segment, segment) if isinstance(segment, str) else segment
    return SimpleBidEntry(segment, data.get("bid", "missing"), _parse_limit(data, "spending_limit"))


def parse_bundle(data: Plain) -> Any:
    if not isinstance(data, dict):
        return data
    entries = data.get("bid_entries")
    parsed: Any = [_parse_entry(entry) for entry in entries] if isinstance(entries, list) else None
    day, campaign_id = data.get("day", "missing"), data.get("campaign_id", "missing")
    return TwoDaysBidBundle(day, campaign_id, _parse_limit(data, "day_limit"), parsed)
