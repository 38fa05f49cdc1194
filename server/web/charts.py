"""Charts as SVG images. In an <img>, an SVG can run nothing, whatever text it holds."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any
from zoneinfo import ZoneInfo

import anyio
from fastapi import Depends, Response

from agent_sdk.core.documents.charts import Drawing, render_chart
from agent_sdk.core.text import one_line
from server.store.database import Database
from server.wire.runs import AgentRecord

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_KEPT = 300
_SHORTEST_AXIS = 3 / 86_400  # three seconds, in days, so that ticks fall on whole seconds
_LIGHT = ["#3552d6", "#d9730d", "#12875a", "#c8356b", "#7a4fd1", "#0c8599", "#8a6d1f", "#5f6b7a"]
_DARK = ["#8da2ff", "#ffad5c", "#4fd6a0", "#ff85ad", "#c2a3ff", "#55d3e8", "#dcc266", "#a9b4c2"]
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


@dataclass(frozen=True)
class Look:
    dark: bool = False
    narrow: bool = False


TheLook = Annotated[Look, Depends()]


def _render(draw: Drawing, look: Look) -> bytes:
    from cycler import cycler

    def fitted(figure: "Figure") -> None:
        width = 4.2 if look.narrow else 9.5
        figure.set_figwidth(width)  # a drawing may lay itself out by the width, or set its own
        draw(figure)
        figure.set_figwidth(width)

    ink = "#c9d1de" if look.dark else "#3a4354"
    inked = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")
    style = {"savefig.transparent": True, "axes.prop_cycle": cycler(color=_DARK if look.dark else _LIGHT)}
    return render_chart(fitted, "svg", style | dict.fromkeys(inked, ink))


class Gallery:
    """Draws one chart at a time and keeps the latest, since a class asks for the same few at once."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._images: dict[Hashable, bytes] = {}
        self._drawing = anyio.Lock()

    async def image(self, key: Hashable, look: Look, prepare: Callable[[], Drawing]) -> Response:
        """`key` must change whenever the chart would. `prepare` may read the database."""
        key = key, self._database.deletions
        if (key, look) not in self._images:
            async with self._drawing:
                if (key, look) not in self._images:
                    self._images[key, look] = await anyio.to_thread.run_sync(lambda: _render(prepare(), look))
                    if len(self._images) > _KEPT:
                        del self._images[next(iter(self._images))]
        return Response(self._images[key, look], media_type="image/svg+xml", headers=_HEADERS)


def _time_axis(axes: "Axes", zone: str) -> None:
    from matplotlib import dates

    library: Any = dates  # it has no types
    start, end = axes.get_xlim()
    spare = max(0, _SHORTEST_AXIS - (end - start)) / 2
    axes.set_xlim(start - spare, end + spare)
    locator = library.AutoDateLocator(ZoneInfo(zone), minticks=2, maxticks=5)
    axes.xaxis.set_major_locator(locator)
    formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
    starts = ["%Y", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"]  # for a tick that begins a larger unit
    formatter = library.ConciseDateFormatter(locator, ZoneInfo(zone), formats, zero_formats=starts, show_offset=False)
    axes.xaxis.set_major_formatter(formatter)


def draw_leads(lines: Sequence[tuple[str, Sequence[Any]]], zone: str, look: Look, figure: "Figure") -> None:
    figure.set_figheight(4.2 if look.narrow else 3.4)
    axes = figure.subplots()
    axes.axhline(0, color="grey", linewidth=1)
    style: dict[str, Any] = {"marker": "o", "markersize": 3, "linewidth": 2}
    drawn = [axes.plot([at for at, _ in points], [lead for _, lead in points], **style)[0] for _, points in lines]
    axes.set(ylabel="lead")
    _time_axis(axes, zone)
    # Passed outright, since matplotlib drops a label that starts with an underscore.
    labels = [f"{place}. {one_line(name, 18)}" for place, (name, _) in enumerate(lines, 1)]
    figure.legend(
        drawn, labels, loc="outside lower center" if look.narrow else "outside right center", ncols=1 + look.narrow
    )


def draw_versions(record: AgentRecord, zone: str, figure: "Figure") -> None:
    figure.set_figheight(3.2)
    axes, history = figure.subplots(), record.history
    times: Any = [point.ended_at for point in history]
    leads: Any = [point.lead for point in history]
    axes.axhline(0, color="grey", linewidth=1)
    axes.plot(times, leads, marker="o", markersize=3 if len(history) < 200 else 0)
    firsts = [history[0], *(point for before, point in pairwise(history) if point.version != before.version)]
    for point in (each for each in firsts if each.version):
        at: Any = point.ended_at
        axes.axvline(at, color="C1", linestyle=":", linewidth=1.2)
        axes.text(at, 1.01, f"v{point.version}", transform=axes.get_xaxis_transform(), ha="center", color="C1")
    axes.set(ylabel="lead")
    _time_axis(axes, zone)


def draw_spread(record: AgentRecord, score_word: str, figure: "Figure") -> None:
    figure.set_figheight(2.8)
    axes = figure.subplots()
    axes.hist(record.scores, bins=25, rwidth=0.9)
    axes.axvline(record.standing.mean, color="C1", label="mean")
    axes.set(xlabel=score_word, ylabel="games")
    axes.locator_params(axis="y", integer=True)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
