"""An N-day game in words and pictures."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from agent_sdk.core.documents.story import Cell, Section, Story
from agent_sdk.games.adx.engine.bids import PlainBundle
from agent_sdk.games.adx.engine.outcomes import PlainCampaign
from agent_sdk.games.adx.explain import day_section, day_warnings
from agent_sdk.games.adx.n_day.actions import PlainNDayAction
from agent_sdk.games.adx.n_day.agent import bid_range
from agent_sdk.games.adx.n_day.outcomes import CampaignBid, Result, SeatDay, View
from agent_sdk.games.adx.n_day.state import day_reports
from agent_sdk.games.adx.outbid import beaten_in

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_Bundles = Mapping[tuple[int, int], PlainBundle]
"""By day and campaign."""


def _results(view: View) -> list[Result]:
    """Each campaign's last day, but with its whole cost."""
    found: dict[int, Result] = {}
    for day in view["days"]:
        for result in day["campaigns"]:
            key = result["campaign"]["id"]
            found[key] = {**result, "cost": found[key]["cost"] + result["cost"]} if key in found else result
    return list(found.values())


def _span(campaign: PlainCampaign) -> str:
    start, end = campaign["start_day"], campaign["end_day"]
    return f"{start}" if start == end else f"{start}-{end}"


def _offers_bid_for(day: SeatDay) -> Iterator[tuple[PlainCampaign, CampaignBid]]:
    offers = {offer["id"]: offer for offer in day["offers"]}
    return ((offers[bid["campaign_id"]], bid) for bid in day["campaign_bids"])


def _detail(view: View, bundles: _Bundles) -> Iterator[Section]:
    rows: list[list[Cell]] = [
        [day["day"], len(day["campaigns"]), day["quality"], day["profit"]] for day in view["days"]
    ]
    yield Section("At the end of each day", ["Day", "Campaigns", "Quality", "Profit so far"], rows)
    rows = [
        [day["day"], offer["market_segment"], _span(offer), offer["reach"], bid["bid"], bid["result"], bid["budget"]]
        for day in view["days"]
        for offer, bid in _offers_bid_for(day)
    ]
    columns = ["Day", "Campaign", "Days", "Reach", "Bid", "Result", "Budget"]
    yield Section("Bids for campaigns", columns, rows, [] if rows else ["There were none."])
    beaten = beaten_in(view)
    for day in view["days"]:
        for report in day_reports(day):
            yield day_section(report, bundles.get((report.day, report.campaign.id)), beaten)


def _warnings(view: View, bundles: _Bundles) -> Iterator[str]:
    beaten = beaten_in(view)
    for day in view["days"]:
        for offer, bid in _offers_bid_for(day):
            if bid["result"] == "dropped":
                low, high = bid_range(offer["reach"])
                yield (
                    f"Day {day['day']}: the bid of {bid['bid']:,.2f} for campaign {offer['id']} was dropped; it must "
                    f"lie from {low:,.1f} to {high:,.0f}. clip_campaign_bid() sees to that."
                )
        for report, result in zip(day_reports(day), day["campaigns"], strict=True):
            bundle = bundles.get((report.day, report.campaign.id))
            yield from day_warnings(report, result["total_impressions"], bundle, beaten)


def tell_n_days(view: View, actions: Sequence[PlainNDayAction | None] = ()) -> Story:
    bundles = {
        (day, bundle["campaign_id"]): bundle
        for day, action in enumerate(actions, 1)
        if action
        for bundle in action["ad_bids"]
    }
    rows: list[list[Cell]] = [
        [
            _span(each["campaign"]),
            each["campaign"]["market_segment"],
            each["campaign"]["budget"],
            f"{each['total_impressions']:,} / {each['campaign']['reach']:,}",
            each["cost"],
            each["quality"],
            each["revenue"] - each["cost"],
        ]
        for each in _results(view)
    ]
    columns = ["Days", "Campaign", "Budget", "Impressions / reach", "Cost", "Quality", "Profit"]
    return Story(Section("Campaigns", columns, rows), list(_detail(view, bundles)), list(_warnings(view, bundles)))


def _draw_timeline(axes: "Axes", results: list[Result]) -> None:
    campaigns = [result["campaign"] for result in results]
    places = range(len(campaigns))
    starts = [each["start_day"] - 0.45 for each in campaigns]
    lengths = [each["end_day"] - each["start_day"] + 0.9 for each in campaigns]
    served = [min(1, result["total_impressions"] / result["campaign"]["reach"]) for result in results]
    axes.barh(places, lengths, 0.75, starts, color="grey", alpha=0.35)
    axes.barh(places, np.multiply(lengths, served), 0.75, starts)
    axes.set_yticks(places, [each["market_segment"].removesuffix("_INCOME") for each in campaigns], fontsize="x-small")
    axes.set(title="Campaigns, filled by\nshare of reach met", ylim=(len(campaigns) - 0.4, -0.6))
    axes.tick_params(labelbottom=True)


def draw_n_days(view: View, figure: "Figure") -> None:
    results, days = _results(view), view["days"]
    tall = 0.6 + 0.22 * len(results)
    figure.set_size_inches(7.5, tall + 5)
    timeline, quality, profit = figure.subplots(3, sharex=True, height_ratios=[tall, 1.7, 1.7])
    _draw_timeline(timeline, results)
    ends = [0.5, *(day["day"] + 0.5 for day in days)]
    quality.plot(ends, [1, *(day["quality"] for day in days)], marker="o", markersize=4, color="C1")
    quality.set(title="Quality", ylim=(0, 1.45))
    profit.plot(ends, [0, *(day["profit"] for day in days)], marker="o", markersize=4, color="C2")
    profit.set(title="Profit so far", xlabel="day", xticks=range(1, len(days) + 1, 1 + len(days) // 16))
