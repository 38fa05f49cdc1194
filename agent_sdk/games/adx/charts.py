"""An AdX game in pictures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from agent_sdk.core.game import Plain
from agent_sdk.games.adx.campaigns import quality_score
from agent_sdk.games.adx.explain import short_reports
from agent_sdk.games.adx.reports import DayReport
from agent_sdk.games.adx.segments import USER_TYPES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def _draw_reach(axes: "Axes", reports: Sequence[DayReport]) -> None:
    days = [f"Day {report.day}" for report in reports]
    axes.barh(days, [report.campaign.reach for report in reports], 0.7, color="grey", alpha=0.35, label="reach")
    axes.barh(days, [report.impressions for report in reports], 0.35, label="impressions")
    axes.invert_yaxis()
    axes.set(title="Impressions against reach")
    axes.margins(x=0.35)
    axes.legend(loc="center right")


def _draw_prices(axes: "Axes", report: DayReport) -> None:
    won = [bid for bid in report.bids if bid.prices]
    for bid in won:
        times = [100 * time for start, end, _ in bid.prices for time in (start, end)]
        prices = [price for *_, price in bid.prices for _ in range(2)]
        axes.plot(times, prices, color=f"C{USER_TYPES.index(bid.user_type)}", label=bid.user_type.name, alpha=0.85)
    top = max([price for bid in won for *_, price in bid.prices], default=0) or 1
    axes.set(title=f"Prices paid on day {report.day}", xlabel="% of the day", ylabel="$", xlim=(0, 100))
    axes.set_ylim(-0.05 * top, 1.6 * top)
    if won:
        axes.legend(loc="upper right", fontsize="x-small", ncols=2 if len(won) > 2 else 1)
    else:
        axes.text(0.5, 0.5, "no impressions won", ha="center", transform=axes.transAxes)


def _draw_quality(axes: "Axes", reports: Sequence[DayReport]) -> None:
    shares = [report.impressions / report.campaign.reach for report in reports]
    curve = np.linspace(0, max(2.0, *shares) * 1.05, 200)
    axes.plot(curve, [quality_score(share, 1) for share in curve], color="grey")
    for report, share in zip(reports, shares, strict=True):
        axes.plot(share, quality_score(share, 1), "o", markersize=8, label=f"day {report.day}")
    axes.set(title="On the quality curve", xlabel="impressions / reach", ylabel="quality")
    axes.legend(loc="lower right")


def draw_short_game(view: Plain, figure: "Figure") -> None:
    reports = short_reports(view)
    figure.set_size_inches(6.4, 3.9 + 2.2 * len(reports))
    reach, *prices, quality = figure.subplots(2 + len(reports), height_ratios=[1.2, *[2] * len(reports), 2])
    _draw_reach(reach, reports)
    for axes, report in zip(prices, reports, strict=True):
        _draw_prices(axes, report)
    _draw_quality(quality, reports)
