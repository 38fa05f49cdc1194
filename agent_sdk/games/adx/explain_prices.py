"""The market of many AdX games, in tables and a chart."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from agent_sdk.core.documents.margins import with_margin
from agent_sdk.core.documents.story import Cell, MarketRows, Section
from agent_sdk.games.adx.prices import QUANTILES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BIDS_TOLD = (0.1, 0.25, 0.5, 0.7, 0.8, 0.9, 1.0, 1.25, 2.0)
_HIGHEST_DRAWN = 2.0
_WIDE = 6  # inches; from here on, a user type's panels fit side by side
_PRICE_NOTE = (
    "What the winners paid for a user. The column 25% is the price that a quarter of the sales didn't pass. "
    "Early and Late are the medians in the first and the last tenth of the day."
)
_WINS_NOTE = (
    "For a bid with no limit on that user type alone, from any seat. It allows for what the bid does to the others: "
    "higher bids pay more, and so reach their limits sooner."
)

_Rows = Sequence[dict[str, Any]]


def _grouped(rows: _Rows) -> dict[int | None, dict[str, list[dict[str, Any]]]]:
    """By day, and then by user type."""
    found: dict[int | None, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        found[row["day"]][row["user_type"]].append(row)
    return found


def _day_name(day: int | None) -> str:
    return "All days" if day is None else f"Day {day}"


def _sections(rows: MarketRows) -> Iterator[Section]:
    wins = _grouped(rows["wins"])
    for day, kinds in _grouped(rows["prices"]).items():
        table: list[list[Cell]] = [
            [
                kind,
                *(with_margin(whole, name) for name in QUANTILES),
                with_margin(early, "median"),
                with_margin(late, "median"),
                with_margin(whole, "sold", ".0%"),
            ]
            for kind, (whole, early, *_, late) in kinds.items()
        ]
        columns = ["User type", "10%", "25%", "Median", "75%", "90%", "Early", "Late", "Sold"]
        yield Section(f"{_day_name(day)}: prices", columns, table, [_PRICE_NOTE] if day in (1, None) else [])
        table = [
            [kind, *(with_margin(row, "share", ".0%") for row in own if row["bid"] in _BIDS_TOLD)]
            for kind, own in wins[day].items()
        ]
        columns = ["User type", *(f"${bid:.2f}" for bid in _BIDS_TOLD)]
        title = f"{_day_name(day)}: the share of users that a bid would have won"
        yield Section(title, columns, table, [_WINS_NOTE] if day in (1, None) else [])


def tell_prices(rows: MarketRows) -> list[Section]:
    return list(_sections(rows))


def _column(rows: _Rows, key: str) -> Any:
    return np.array([row[key] for row in rows], float)  # None becomes nan, which leaves a gap


def _draw_prices(axes: "Axes", tenths: _Rows, colour: str) -> None:
    times = 50 * (_column(tenths, "start") + _column(tenths, "end"))
    axes.fill_between(times, _column(tenths, "p25"), _column(tenths, "p75"), color=colour, alpha=0.2, linewidth=0)
    axes.plot(times, _column(tenths, "median"), color=colour, linewidth=2, marker="o", markersize=2.5)


def draw_prices(rows: MarketRows, figure: "Figure") -> None:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    prices, wins = _grouped(rows["prices"]), _grouped(rows["wins"])
    kinds = list(next(iter(prices.values())))
    across = 2 if figure.get_figwidth() >= _WIDE else 1
    down = len(kinds) // across
    figure.set_size_inches(11 if across == 2 else figure.get_figwidth(), 0.5 + 2.1 * down)
    highest = max(row["p75"] or 0 for day in prices.values() for own in day.values() for row in own)
    top = 1.1 * min(highest, _HIGHEST_DRAWN) or 1
    for panel, kind in zip(figure.subfigures(down, across, squeeze=False).flat, kinds, strict=True):
        panel.suptitle(kind.replace("_", " ").lower(), x=0.02, ha="left", fontweight="bold", fontsize=11)
        over_the_day, by_bid = panel.subplots(1, 2)
        for number, day in enumerate(prices):
            _draw_prices(over_the_day, prices[day][kind][1:], f"C{number}")
            by_bid.plot(_column(wins[day][kind], "bid"), 100 * _column(wins[day][kind], "share"), f"C{number}", lw=2)
        over_the_day.set(xlabel="% of the day", ylabel="price, $", xlim=(0, 100), ylim=(-0.03 * top, top))
        by_bid.set(xlabel="bid, $", ylabel="% of users won", xlim=(0, _HIGHEST_DRAWN), ylim=(-3, 103))
    keys: dict[str, Any] = {
        _day_name(day).lower(): Line2D([], [], color=f"C{number}", linewidth=2) for number, day in enumerate(prices)
    }
    keys["middle half of prices"] = Patch(color="grey", alpha=0.3)
    figure.legend(keys.values(), keys, loc="outside upper center", ncols=3, columnspacing=1, handlelength=1.2)
