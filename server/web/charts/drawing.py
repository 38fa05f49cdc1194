"""What the processes that draw charts run. It imports no web framework and no database, so that they start quickly."""

import gc
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from agent_sdk.core.documents.charts import Drawing, render_chart
from agent_sdk.core.documents.story import MarketRows
from agent_sdk.core.text import one_line
from agent_sdk.games.origins import Origin
from agent_sdk.games.registry import kind_named, open_origin
from agent_sdk.tournament.ranges import ROUNDING
from server.sandbox.worker.process import follow_parent

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LIGHT = ["#3552d6", "#d9730d", "#12875a", "#c8356b", "#7a4fd1", "#0c8599", "#8a6d1f", "#5f6b7a"]
_DARK = ["#8da2ff", "#ffad5c", "#4fd6a0", "#ff85ad", "#c2a3ff", "#55d3e8", "#dcc266", "#a9b4c2"]
_MARKED_POINTS = 100
_LABEL_INCHES = 0.45
_TICK_GAPS = 6  # at most; ticks are about half of what a chart costs to draw

Line = Sequence[tuple[datetime, float, int | None]]
"""When each run ended, the lead in it, and the version. The lead is nan where the agent didn't play."""


class Appearance(NamedTuple):
    dark: bool
    narrow: bool


def prepare_process() -> None:
    import matplotlib.figure  # noqa: F401

    follow_parent()
    gc.freeze()


def render(draw: Drawing, appearance: Appearance, game: Origin | None) -> bytes:
    from cycler import cycler

    def fitted(figure: "Figure") -> None:
        width = 4.2 if appearance.narrow else 9.5
        figure.set_figwidth(width)  # a drawing may lay itself out by the width, or set its own
        draw(figure)
        figure.set_figwidth(width)

    open_origin(game)
    ink = "#c9d1de" if appearance.dark else "#3a4354"
    inked = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")
    style = {
        "savefig.transparent": True,
        "axes.prop_cycle": cycler(color=_DARK if appearance.dark else _LIGHT),
        "axes.formatter.useoffset": False,  # each tick shows its whole value
        "axes.formatter.limits": (-9, 12),
        "svg.fonttype": "none",  # text stays text, so the browser finds a font for every script
    }
    return render_chart(fitted, "svg", style | dict.fromkeys(inked, ink))


def draw_market(kind: str, rows: MarketRows, figure: "Figure") -> None:
    """It takes the game by name, because a game's file is loaded here only after the drawing has arrived."""
    kind_named(kind).draw_market_rows(rows, figure)


def _lead_axes(figure: "Figure", lines: Sequence[Line], zone: str) -> "Axes":
    from matplotlib import dates

    library: Any = dates  # it has no types
    times = [at for at, *_ in lines[0]]
    axes, span = figure.subplots(), times[-1] - times[0]
    spare = max(span / 30, timedelta(seconds=2)) if span else timedelta(minutes=30)
    axes.axhline(0, color="grey", linewidth=1)
    if not any(abs(lead) > ROUNDING for line in lines for _, lead, _ in line):
        axes.set_ylim(-1, 1)  # or the axis would fit itself to a rounding error
    axes.locator_params(axis="y", nbins=_TICK_GAPS)
    axes.set(ylabel="lead", xlim=(times[0] - spare, times[-1] + spare))
    locator = library.AutoDateLocator(ZoneInfo(zone), minticks=2, maxticks=5)
    axes.xaxis.set_major_locator(locator)
    formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
    starts = ["%Y", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"]  # for a tick that begins a larger unit
    formatter = library.ConciseDateFormatter(locator, ZoneInfo(zone), formats, zero_formats=starts, show_offset=False)
    axes.xaxis.set_major_formatter(formatter)
    return axes


def _plot(axes: "Axes", line: Line) -> Any:
    """Of a long line, only the points that stand alone get a mark, since they would otherwise not show."""
    times, leads, _ = zip(*line, strict=True)
    played = np.pad(np.isfinite(leads), 1)
    marked = (len(line) <= _MARKED_POINTS) | ~(played[:-2] | played[2:])
    width = 2 if len(line) <= _MARKED_POINTS else 1
    return axes.plot(times, leads, marker="o", markersize=3, markevery=marked.tolist(), linewidth=width)[0]


def draw_leads(lines: Sequence[tuple[str, Line]], zone: str, appearance: Appearance, figure: "Figure") -> None:
    figure.set_figheight(4.6 if appearance.narrow else 3.8)
    axes = _lead_axes(figure, [line for _, line in lines], zone)
    # Passed outright, since matplotlib drops a label that starts with an underscore. The columns fill the width,
    # since it can't measure letters that its own font lacks.
    labels = [f"{place}. {one_line(name, 24)}" for place, (name, _) in enumerate(lines, 1)]
    drawn = [_plot(axes, line) for _, line in lines]
    figure.legend(drawn, labels, loc="outside lower left", mode="expand", ncols=1 if appearance.narrow else 3)


def draw_versions(line: Line, zone: str, figure: "Figure") -> None:
    figure.set_figheight(3.2)
    played = np.flatnonzero(np.isfinite([lead for _, lead, _ in line]))
    line = line[played[0] : played[-1] + 1]
    axes = _lead_axes(figure, [line], zone)
    _plot(axes, line)
    starts: list[tuple[Any, int]] = []
    for at, _, version in line:
        if version and (not starts or version != starts[-1][1]):
            starts.append((at, version))
    room, next_label = (line[-1][0] - line[0][0]) * _LABEL_INCHES / figure.get_figwidth() * 1.25, None
    for at, version in reversed(starts):  # the newest get their labels first
        if next_label is None or next_label - at >= room:
            axes.axvline(at, color="C1", linestyle=":", linewidth=1.2, zorder=1)
            axes.text(at, 1.02, f"v{version}", transform=axes.get_xaxis_transform(), ha="center", color="C1")
            next_label = at


def draw_spread(scores: Sequence[float], mean: float, score_word: str, figure: "Figure") -> None:
    figure.set_figheight(2.8)
    axes = figure.subplots()
    alike = bool(scores) and np.isclose(scores[0], scores[-1])  # rounding alone can't be cut into bins
    axes.hist(
        scores, bins=25, rwidth=0.9, range=(mean - 1 - abs(mean) / 100, mean + 1 + abs(mean) / 100) if alike else None
    )
    axes.axvline(mean, color="C1", label="mean")
    axes.set(xlabel=score_word, ylabel="games")
    axes.locator_params(nbins=_TICK_GAPS)
    axes.locator_params(axis="y", integer=True)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
