"""An AdX game in words."""

from collections.abc import Iterator

from agent_sdk.core.plain import Plain
from agent_sdk.core.story import Cell, Section, Story
from agent_sdk.games.adx.market.campaigns import load_campaign
from agent_sdk.games.adx.market.reports import DayReport, UserTypeReport, load_report
from agent_sdk.games.adx.market.segments import USER_TYPES, USERS_A_DAY

AUCTION_RULES = (
    "Each agent holds a campaign: a market segment, a reach and a budget. It hands in its bids before the day starts.",
    "Users arrive one by one. The highest bid wins each and pays the highest bid of any other agent, or the reserve.",
    "A bid that would pass its spending limit or its day limit is withdrawn, and the user is auctioned again.",
    "Every impression costs, but only those within the campaign's segment count.",
)

_LIMITS = {"entry-limit": "entry limit", "day-limit": "day limit"}


def user_types_section(users: int) -> Section:
    rows: list[list[Cell]] = [[kind.name, round(kind.average_size * users / USERS_A_DAY)] for kind in USER_TYPES]
    return Section("User types", ["User type", "Users a day, on average"], rows)


def _fate(bid: UserTypeReport) -> str:
    if bid.bid is None:
        return "no bid"
    if bid.stopped == "outbid":
        return "outbid all day"
    if bid.stopped == "below-reserve":
        return "below the reserve"
    start = f"outbid until {bid.prices[0][0]:.0%}, then " if bid.prices and bid.prices[0][0] > 0 else ""
    if bid.stopped is None:
        return f"{start}won to the end"
    return f"{start}{_LIMITS[bid.stopped]} at {bid.stopped_at:.0%} of the day"


def day_section(report: DayReport) -> Section:
    """The user types that the campaign needed or bid for, and how each went."""
    campaign = report.campaign
    wanted = campaign.market_segment.user_types
    rows: list[list[Cell]] = [
        [kind.name + ("" if kind in wanted else " *"), bid.bid, bid.users, bid.impressions, bid.mean_price, _fate(bid)]
        for kind, bid in report.user_types.items()
        if kind in wanted or bid.bid is not None
    ]
    outside = any(bid.user_type not in wanted for bid in report.bids)
    return Section(
        f"Day {report.day}, campaign {campaign.id} ({campaign.market_segment})",
        ["User type", "Bid", "Users", "Won", "Mean price", "How it went"],
        rows,
        ["* outside the campaign: these cost but don't count"] if outside else [],
    )


def day_warnings(report: DayReport, impressions: int) -> Iterator[str]:
    """The usual mistakes. `impressions` is the campaign's total so far."""
    campaign, day = report.campaign, f"Day {report.day}"
    if not report.bids:
        if campaign.budget > 0 and impressions < campaign.reach:
            yield f"{day}: no bids at all for campaign {campaign.id}."
        return
    wanted = campaign.market_segment.user_types
    outside = [bid for bid in report.bids if bid.user_type not in wanted]
    if wasted := sum(bid.cost for bid in outside):
        yield (
            f"{day}: paid ${wasted:,.2f} for {sum(bid.impressions for bid in outside):,} users outside the campaign's "
            f"segment, {campaign.market_segment}. They don't count."
        )
    stopped = [bid for bid in report.bids if bid.user_type in wanted and bid.stopped in _LIMITS]
    if stopped and report.day == campaign.end_day and impressions < campaign.reach:
        first = min(stopped, key=lambda bid: bid.stopped_at or 0)
        yield (
            f"{day}: the {_LIMITS[str(first.stopped)]} stopped the bid for {first.user_type} at {first.stopped_at:.0%} "
            f"of the day, and the campaign ended {campaign.reach - impressions:,} short of its reach."
        )


def _overbought(report: DayReport) -> Iterator[str]:
    extra = report.impressions - report.campaign.reach
    if extra > 0 and report.cost > 0:
        yield (
            f"Day {report.day}: bought {extra:,} impressions past the reach on the last day, when they earn nothing. "
            f"The day cost ${report.cost:,.2f}; a lower limit may stop it sooner."
        )


def short_reports(view: Plain) -> list[DayReport]:
    return [load_report(day["day"], load_campaign(day["campaign"]), day["users"], day) for day in view["days"]]


def tell_short_game(view: Plain) -> Story:
    reports = short_reports(view)
    rows: list[list[Cell]] = [
        [
            report.day,
            report.campaign.market_segment.name,
            report.campaign.budget,
            f"{report.impressions:,} / {report.campaign.reach:,}",
            report.cost,
            day["quality"],
            day["profit"],
        ]
        for report, day in zip(reports, view["days"], strict=True)
    ]
    warnings = [warning for report in reports for warning in day_warnings(report, report.impressions)]
    if view["revenue"] == "linear":
        warnings += _overbought(reports[-1])
    columns = ["Day", "Campaign", "Budget", "Impressions / reach", "Cost", "Quality", "Profit"]
    return Story(Section("Campaigns", columns, rows), [day_section(report) for report in reports], warnings)
