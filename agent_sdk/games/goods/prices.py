"""The market of many auctions: what each good sold for."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from agent_sdk.games import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_QUANTILES = {"p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}
_NOTE = "What the winners paid. The column 25% is the price that a quarter of the sales didn't pass."


def market_rows(goods: Sequence[str], auctions: Iterable[Mapping[str, float]]) -> dict[str, Any]:
    """Each auction gives the prices of the goods that it sold."""
    held = list(auctions)
    rows: list[dict[str, Any]] = []
    for good in goods:
        paid = [prices[good] for prices in held if good in prices]
        row = {"good": good, "sold": round(len(paid) / len(held), 4), "mean": round(fmean(paid), 4) if paid else None}
        for name, share in _QUANTILES.items():
            row[name] = round(float(np.quantile(paid, share, method="inverted_cdf")), 4) if paid else None
        rows.append(row)
    return {"prices": rows}


def _cell(row: Mapping[str, Any], column: str, style: str = ".2f") -> Any:
    """A figure, and its margin if the row holds one."""
    if (margin := row.get(f"{column}_margin")) is not None:
        return f"{row[column]:{style}} ±{margin:{style}}"
    return f"{row[column]:{style}}" if column == "sold" else row[column]


def tell_prices(rows: Mapping[str, Any]) -> list[Section]:
    table = [
        [row["good"], *(_cell(row, name) for name in (*_QUANTILES, "mean")), _cell(row, "sold", ".0%")]
        for row in rows["prices"]
    ]
    return [Section("Prices", ["Good", "10%", "25%", "Median", "75%", "90%", "Mean", "Sold"], table, [_NOTE])]


def draw_prices(rows: Mapping[str, Any], figure: "Figure") -> None:
    goods = [row["good"] for row in rows["prices"]]
    p10, p25, median, p75, p90 = (np.array([row[name] for row in rows["prices"]], float) for name in _QUANTILES)
    places = np.arange(len(goods))
    figure.set_figheight(1.6 + 0.3 * len(goods))
    axes = figure.subplots()
    axes.hlines(places, p10, p90, color="C0", linewidth=1.5, label="10% to 90%")
    axes.hlines(places, p25, p75, color="C0", linewidth=8, label="middle half")
    axes.plot(median, places, "o", color="C1", label="median")
    axes.set_yticks(places, goods)
    axes.set(title="Prices paid", xlabel="price", ylabel="good", ylim=(len(goods) - 0.4, -0.6))
    axes.set_xlim(left=0)
    figure.legend(loc="outside lower center", ncols=3, columnspacing=1, handlelength=1.2)
