"""Studies as a histogram and as heat maps of the board."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from agent_sdk.monopoly.board import FIELDS
from agent_sdk.monopoly.study import MonopolyStudy

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SIDE = FIELDS // 4


def _cell(index: int) -> tuple[int, int]:
    """The row and column of a field. Go is at the bottom right, and play goes clockwise."""
    side, step = divmod(index, _SIDE)
    return [(_SIDE, _SIDE - step), (_SIDE - step, 0), (0, step), (step, _SIDE)][side]


def _draw_histogram(axes: "Axes", studies: Sequence[MonopolyStudy]) -> None:
    width = 0.8 / len(studies)
    for number, study in enumerate(studies):
        places = np.arange(FIELDS) - 0.4 + width * (number + 0.5)
        margins = [field.margin or 0 for field in study.fields]
        simulated = [field.simulated for field in study.fields]
        axes.bar(places, simulated, width, yerr=margins, label=study.name, error_kw={"linewidth": 0.8})
        axes.plot(
            places, [field.exact for field in study.fields], "k.", markersize=3, label=None if number else "exact"
        )
    axes.set_xticks(
        range(FIELDS), [f"{field.name}  {field.field:>2}" for field in studies[0].fields], rotation=90, fontsize=8
    )
    axes.set(title="Share of visits", ylabel="%", xlim=(-0.7, FIELDS - 0.3))
    axes.grid(axis="x", visible=False)
    axes.legend(ncols=len(studies) + 1, loc="upper right")


def _draw_board(axes: "Axes", study: MonopolyStudy, highest: float) -> Any:
    grid = np.full((_SIDE + 1, _SIDE + 1), np.nan)
    for index, field in enumerate(study.fields):
        row, column = _cell(index)
        grid[row, column] = field.simulated
        style: dict[str, Any] = {
            "ha": "center",
            "va": "center",
            "color": "w" if field.simulated > 0.62 * highest else "k",
        }
        axes.text(column, row - 0.2, str(field.field), fontsize=7, fontweight="bold", **style)
        axes.text(column, row + 0.2, f"{field.simulated:.2f}", fontsize=7.5, **style)
    axes.text(_SIDE / 2, _SIDE / 2, study.name, ha="center", va="center", fontsize=16)
    axes.set_axis_off()
    return axes.imshow(grid, cmap="YlOrRd", vmin=0, vmax=highest)


def draw_studies(studies: Sequence[MonopolyStudy], figure: "Figure") -> None:
    columns = min(2, len(studies))
    rows = -(-len(studies) // columns)
    figure.set_size_inches(11, 4.6 + 4.9 * rows)
    grid = figure.add_gridspec(1 + rows, columns, height_ratios=[0.65, *[1] * rows])
    _draw_histogram(figure.add_subplot(grid[0, :]), studies)
    highest = max(field.simulated for study in studies for field in study.fields)
    boards = [figure.add_subplot(grid[1 + number // columns, number % columns]) for number in range(len(studies))]
    images = [_draw_board(axes, study, highest) for axes, study in zip(boards, studies, strict=True)]
    figure.colorbar(images[0], ax=boards, label="% of visits", shrink=0.8 / rows)
