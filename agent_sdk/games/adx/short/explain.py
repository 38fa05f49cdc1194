"""A one-day or two-day game in words and pictures."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np

from agent_sdk.core.documents.story import Cell, Section, Story
from agent_sdk.games.adx.engine.bids import PlainBundle
from agent_sdk.games.adx.engine.campaigns import quality_score
from agent_sdk.games.adx.engine.reports import DayReport
from agent_sdk.games.adx.engine.segments import USER_TYPES
from agent_sdk.games.adx.explain import day_section, day_warnings
from agent_sdk.games.adx.outbid import beaten_in
from agent_sdk.games.adx.short.outcomes import View, day_report

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIDE = 9  # inches; from here on, panels fit side by side
_TICK_GAPS = 5  # at most; ticks are about half of what a chart costs to draw


def _overbought(report: DayReport) -> Iterator[str]:
    extra = report.impressions - report.campaign.reach
    if extra > 0 and report.cost > 0:
        yield (
            f"Day {report.day}: bought {extra:,} impressions past the reach on the last day, when they earn nothing. "
            f"The day cost ${report.cost:,.2f}; a lower limit may stop it sooner."
        )


def tell_short_game(view: View, bundles: Sequence[PlainBundle | None] = ()) -> Story:
    reports = [day_report(day) for day in view["days"]]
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
    days, beaten = list(zip_longest(reports, bundles)), beaten_in(view)
    warnings = [
        warning for report, bundle in days for warning in day_warnings(report, report.impressions, bundle, beaten)
    ]
    if view["revenue"] == "linear":
        warnings += _overbought(reports[-1])
    columns = ["Day", "Campaign", "Budget", "Impressions / reach", "Cost", "Quality", "Profit"]
    return Story(
        Section("Campaigns", columns, rows), [day_section(report, bundle, beaten) for report, bundle in days], warnings
    )


def _legend_below(axes: "Axes", columns: int, points: int) -> None:
    from matplotlib.transforms import ScaledTranslation

    below = axes.transAxes + ScaledTranslation(0, -points / 72, axes.figure.dpi_scale_trans)
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=columns,
        borderpad=0,
        columnspacing=1,
        handlelength=1,
        handletextpad=0.5,
    )


def _draw_reach(axes: "Axes", reports: Sequence[DayReport]) -> None:
    days = [f"Day {report.day}" for report in reports]
    axes.barh(days, [report.campaign.reach for report in reports], 0.7, color="grey", alpha=0.35, label="reach")
    axes.barh(days, [report.impressions for report in reports], 0.35, label="impressions")
    axes.invert_yaxis()
    axes.set(title="Impressions against reach")
    _legend_below(axes, 2, 22)


def _draw_prices(axes: "Axes", report: DayReport, wide: bool) -> None:
    won = [bid for bid in report.bids if bid.prices]
    for bid in won:
        times = [100 * time for start, end, _ in bid.prices for time in (start, end)]
        prices = [price for *_, price in bid.prices for _ in range(2)]
        label = bid.user_type.name.replace("_", " ").lower()
        axes.plot(times, prices, color=f"C{USER_TYPES.index(bid.user_type)}", label=label, alpha=0.85, linewidth=2)
    top = max([price for bid in won for *_, price in bid.prices], default=0) or 1
    axes.set(title=f"Prices paid on day {report.day}", xlabel="% of the day", ylabel="$", xlim=(0, 100))
    axes.set_ylim(-0.05 * top, 1.1 * top)
    if won:
        _legend_below(axes, 4 if wide else 2, 36)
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


def draw_short_game(view: View, figure: "Figure") -> None:
    reports = [day_report(day) for day in view["days"]]
    wide = figure.get_figwidth() >= _WIDE
    if wide:
        figure.set_figheight(3 + 2.8 * len(reports))
        grid = figure.add_gridspec(1 + len(reports), 2, hspace=0.1)
        cells = [grid[0, 0], *(grid[1 + day, :] for day in range(len(reports))), grid[0, 1]]
    else:
        figure.set_figheight(4.6 + 3.2 * len(reports))
        grid = figure.add_gridspec(2 + len(reports), height_ratios=[1.4, *[2] * len(reports), 2], hspace=0.1)
        cells = [grid[row] for row in range(grid.nrows)]
    reach, *prices, quality = (figure.add_subplot(cell) for cell in cells)
    _draw_reach(reach, reports)
    for axes, report in zip(prices, reports, strict=True):
        _draw_prices(axes, report, wide)
    _draw_quality(quality, reports)
    reach.locator_params(axis="x", nbins=_TICK_GAPS)
    for axes in (*prices, quality):
        axes.locator_params(nbins=_TICK_GAPS)
