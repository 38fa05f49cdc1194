"""A review in words, and as a map."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from agent_sdk.core.documents.story import Cell, Section, format_signed
from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import count
from agent_sdk.tournament.review import FEWEST_DEALS, Review, Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIDE = 6  # inches; from here on, the maps fit side by side


def _decimals(review: Review) -> int:
    return 0 if max((abs(each["gain"]) for each in review.changes), default=0) >= 20 else 2


def _gain(row: Row, decimals: int) -> str:
    return f"{format_signed(row['gain'], decimals)} \N{PLUS-MINUS SIGN} {row['margin']:,.{decimals}f}"


def _turn(review: Review, row: Row) -> str:
    return f"{review.turn_word.capitalize()} {row[review.turn_word]}"


def _best_of_each_turn(review: Review) -> list[Row]:
    return sorted(
        {row[review.turn_word]: row for row in reversed(review.suggestions)}.values(), key=lambda it: -it["gain"]
    )


def tell_verdict(review: Review) -> Section:
    decimals, word = _decimals(review), review.turn_word
    if review.hidden_gain is None:
        too_few = f"Too few games to tell: a review takes {FEWEST_DEALS} deals, and these are {review.deals}."
        return Section("What to change", notes=[too_few])
    if not review.suggestions:
        nothing = f"None of the {count(len(review.changes), 'change')} that were tried clearly gains."
        hiding = f"A gain of up to {review.hidden_gain:,.{decimals}f} a game could still be hiding in the luck."
        return Section("What to change", notes=[f"{nothing} {hiding}"])
    rows: list[list[Cell]] = [
        [f"{_turn(review, it)}: {it['words']}", f"{_gain(it, decimals)} a game"] for it in review.suggestions
    ]
    notes = [
        f"Each was chosen on half of the deals and measured on the rest. Make one change for each {word}.",
        *(
            f"{_turn(review, it)} is an estimate: {it['estimate']}."
            for it in _best_of_each_turn(review)
            if it["estimate"]
        ),
    ]
    return Section("What to change", ["Change", "Gain"], rows, notes)


def tell_review(review: Review) -> Iterator[Section]:
    yield tell_verdict(review)
    for best in _best_of_each_turn(review):
        if rows := [[f"{it['by']}: {it['group']}", _gain(it, _decimals(review))] for it in best["breakdown"]]:
            yield Section(f"{_turn(review, best)}: where it gains to {best['words']}", ["Games", "Gain a game"], rows)


def map_axes(review: Review) -> list[str]:
    """The two values that each change has, or none if the changes make no map."""
    names = {tuple(key for key in row if key not in (review.turn_word, "gain", "margin")) for row in review.changes}
    return list(min(names)) if len(names) == 1 and len(min(names)) == 2 else []


def _draw_turn(axes: "Axes", review: Review, rows: list[Row], most: float) -> None:
    from matplotlib.patches import Rectangle

    across, down = map_axes(review)
    xs, ys = (sorted({row[name] for row in rows}) for name in (across, down))
    gains = np.zeros((len(ys), len(xs)))
    words = {(x, y): "as it is" for x in range(len(xs)) for y in range(len(ys))}
    for row in rows:
        x, y = xs.index(row[across]), ys.index(row[down])
        gains[y, x], words[x, y] = row["gain"], format_signed(row["gain"], _decimals(review))
    # Only the pale part of the scale, so that dark figures can be read on a light page and a dark one.
    axes.pcolormesh(gains.clip(-most, most), cmap="RdBu", vmin=-1.8 * most, vmax=1.8 * most, edgecolors="white", lw=1)
    for (x, y), text in words.items():
        axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color="#171c28", fontsize=9)
    for row in review.suggestions:
        if row[review.turn_word] == rows[0][review.turn_word]:
            corner = xs.index(row[across]) + 0.04, ys.index(row[down]) + 0.05
            axes.add_patch(Rectangle(corner, 0.92, 0.9, fill=False, edgecolor="#171c28", linewidth=1.8))
    axes.set_xticks(np.arange(len(xs)) + 0.5, [f"{each:g}" for each in xs])
    axes.set_yticks(np.arange(len(ys)) + 0.5, [f"{each:g}" for each in ys])
    title = f"{_turn(review, rows[0])}: gain a game"
    axes.set(title=title, xlabel=across.replace("_", " "), ylabel=down.replace("_", " "))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(visible=False)


def draw_review(review: Review, figure: "Figure") -> None:
    if not map_axes(review):
        raise UsageError("this review has no map" + ("" if review.changes else ", since it has too few deals"))
    turns = sorted({row[review.turn_word] for row in review.changes})
    wide = figure.get_figwidth() >= _WIDE
    figure.set_size_inches(4.75 * len(turns) if wide else figure.get_figwidth(), 3.2 * (1 if wide else len(turns)))
    most = max(max(row["gain"] for row in review.changes), float(np.median([abs(it["gain"]) for it in review.changes])))
    panels = figure.subplots(*((1, len(turns)) if wide else (len(turns), 1)), squeeze=False).flat
    for axes, turn in zip(panels, turns, strict=True):
        _draw_turn(axes, review, [row for row in review.changes if row[review.turn_word] == turn], most or 1)
