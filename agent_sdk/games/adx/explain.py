"""A campaign's day in words, for all the AdX games."""

from collections.abc import Iterator, Mapping

from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.games.adx.engine.bids import PlainBundle
from agent_sdk.games.adx.engine.reports import DayReport, UserTypeReport
from agent_sdk.games.adx.engine.segments import MarketSegment
from agent_sdk.games.adx.outbid import Beaten, Outbid

_SHUT_OUT = ("outbid", "below-reserve")
_LIMITS = {"entry-limit": "entry limit", "day-limit": "day limit"}


def _outbid(report: DayReport, bid: UserTypeReport, beaten: Beaten | None) -> Outbid | None:
    return (beaten or {}).get((report.day, report.campaign.id, bid.user_type.name))


def _at_price(own: float, outbid: Outbid | None) -> str:
    """With as many decimals as it takes to tell the price from the seat's own bid."""
    if outbid is None:
        return ""
    places = next((n for n in range(2, 6) if round(outbid["lowest"], n) != round(own, n)), 6)
    first, last = (f"${price:,.{places}f}" for price in (outbid["highest"], outbid["lowest"]))
    whose = " by another of your campaigns" if outbid["own"] else ""
    return f"{whose} at {first}" + ("" if first == last else f" falling to {last}")


def _fate(report: DayReport, bid: UserTypeReport, beaten: Beaten | None) -> str:
    if bid.bid is None:
        return "no bid"
    if bid.stopped == "below-reserve":
        return "below the reserve"
    price = _at_price(bid.bid, _outbid(report, bid, beaten))
    if bid.stopped == "outbid":
        return f"outbid all day{price}"
    began_late = bid.prices and bid.prices[0][0] > 0
    if began_late and (price or beaten is None):  # else the higher bids left without winning a user
        start = f"outbid until {bid.prices[0][0]:.0%}{price}, then "
    else:
        start = f"outbid{price}, then " if price else ""
    if bid.stopped is None:
        return f"{start}won to the end"
    return f"{start}{_LIMITS[bid.stopped]} at {bid.stopped_at:.0%} of the day"


def _barred(report: DayReport, bundle: PlainBundle | None) -> Mapping[MarketSegment, float]:
    """The highest bid in each user type in which targeting let none stand. The report has no trace of them."""
    entries = sorted(bundle["bid_entries"] if bundle else [], key=lambda entry: entry["bid"])
    sent = {kind: entry["bid"] for entry in entries for kind in MarketSegment[entry["market_segment"]].user_types}
    return {kind: sent[kind] for kind, bid in report.user_types.items() if kind in sent and bid.bid is None}


def day_section(report: DayReport, bundle: PlainBundle | None = None, beaten: Beaten | None = None) -> Section:
    """The user types that the campaign needed or bid for, and how each went."""
    campaign = report.campaign
    wanted = campaign.market_segment.user_types
    rows: list[list[Cell]] = [
        [
            kind.name + ("" if kind in wanted else " *"),
            bid.bid,
            bid.users,
            bid.impressions,
            bid.mean_price,
            _fate(report, bid, beaten),
        ]
        for kind, bid in report.user_types.items()
        if kind in wanted or bid.bid is not None
    ]
    outside = any(bid.user_type not in wanted for bid in report.bids)
    notes = ["* outside the campaign: these cost but don't count"] if outside else []
    for kind, amount in _barred(report, bundle).items():
        rows.append([kind.name, amount, report.user_types[kind].users, 0, None, "can't stand: outside the campaign"])
    return Section(
        f"Day {report.day}, campaign {campaign.id} ({campaign.market_segment})",
        ["User type", "Bid", "Users", "Won", "Mean price", "How it went"],
        rows,
        notes,
    )


def day_warnings(
    report: DayReport, impressions: int, bundle: PlainBundle | None = None, beaten: Beaten | None = None
) -> Iterator[str]:
    """The usual mistakes. `impressions` is the campaign's total so far."""
    campaign, day = report.campaign, f"Day {report.day}"
    if barred := _barred(report, bundle):
        yield (
            f"{day}: campaign {campaign.id} bid for users outside its segment, {campaign.market_segment}. "
            "A bid can't stand there, so it bought nothing and set no price."
        )
    if not report.bids:
        if not barred and campaign.budget > 0 and impressions < campaign.reach:
            yield f"{day}: no bids at all for campaign {campaign.id}."
        return
    wanted = campaign.market_segment.user_types
    outside = [bid for bid in report.bids if bid.user_type not in wanted]
    if wasted := sum(bid.cost for bid in outside):
        yield (
            f"{day}: paid ${wasted:,.2f} for {sum(bid.impressions for bid in outside):,} users outside the campaign's "
            f"segment, {campaign.market_segment}. They don't count."
        )
    own = [bid for bid in report.bids if bid.user_type in wanted]
    if own and all(bid.stopped in _SHUT_OUT for bid in own):
        highest = max(own, key=lambda bid: bid.bid or 0)
        yield (
            f"{day}: campaign {campaign.id} won no impressions. Even its highest bid, ${highest.bid:,.2f} for "
            f"{highest.user_type}, was {_fate(report, highest, beaten)}."
        )
    stopped = [bid for bid in own if bid.stopped in _LIMITS]
    if stopped and report.day == campaign.end_day and impressions < campaign.reach:
        first = min(stopped, key=lambda bid: bid.stopped_at or 0)
        yield (
            f"{day}: the {_LIMITS[str(first.stopped)]} stopped the bid for {first.user_type} at {first.stopped_at:.0%} "
            f"of the day, and the campaign ended {campaign.reach - impressions:,} short of its reach."
        )


def user_type_rows(report: DayReport, beaten: Beaten | None) -> Iterator[dict[str, Cell]]:
    campaign = report.campaign
    for kind, bid in report.user_types.items():
        outbid = _outbid(report, bid, beaten)
        yield {
            "day": report.day,
            "campaign": campaign.id,
            "market_segment": campaign.market_segment.name,
            "reach": campaign.reach,
            "budget": campaign.budget,
            "user_type": kind.name,
            "counts": kind in campaign.market_segment.user_types,
            **{key: getattr(bid, key) for key in ("users", "bid", "impressions", "cost", "mean_price")},
            "stopped": bid.stopped,
            "stopped_at": bid.stopped_at,
            "outbid_highest": outbid["highest"] if outbid else None,
            "outbid_lowest": outbid["lowest"] if outbid else None,
        }
