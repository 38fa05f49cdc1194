"""A review: which of a game's simple changes would have gained an agent most. It only counts.

The best of many changes is partly luck. So they are chosen on half of the deals, and measured on the other half.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent_sdk.core.documents.hindsight import Hindsight, PastGame
from agent_sdk.core.errors import UsageError
from agent_sdk.core.figures.intervals import margin_of, t_quantile
from agent_sdk.core.game import Game
from agent_sdk.core.game_errors import game_code
from agent_sdk.tournament.ranges import ROUNDING

FEWEST_DEALS = 10
_FEWEST_IN_A_GROUP = 5  # deals

Numbers = NDArray[np.float64]
Row = dict[str, Any]


@dataclass(frozen=True)
class Review:
    """Averages, and nothing of any one game. A row has the turn, under `turn_word`, and a tweak's values."""

    turn_word: str
    games: int
    deals: int
    suggestions: list[Row] = field(default_factory=list)
    """Those that clearly gain, best first, with `words`, `gain`, `margin`, `estimate` and `breakdown`."""
    hidden_gain: float | None = None
    """The most that any change may gain, at 95%. None with too few deals."""
    changes: list[Row] = field(default_factory=list)
    """Every change that was tried, with its `gain` and `margin` in all the deals."""


def require_hindsight(game: Game) -> None:
    if game.hindsight is None:
        raise UsageError(f"{game.id} has no review: {game.why_no_hindsight}")


def _mean(gains: Numbers, deals: NDArray[np.intp]) -> tuple[float, float]:
    """With its margin, which is taken over deals since a deal's games share their luck."""
    counts = np.bincount(deals)
    mean, present = float(gains.mean()), counts > 0
    misses = (np.bincount(deals, gains) - mean * counts)[present] / counts[present].mean()
    return mean, margin_of(misses) or 0.0


def _thirds(values: Numbers) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """The cuts are rounded, so that a student can use them in an `if`."""
    cuts = sorted({float(f"{each:.2g}") for each in np.quantile(values, [1 / 3, 2 / 3])})
    for low, high in pairwise([-np.inf, *cuts, np.inf]):
        words = (
            f"up to {high:,g}" if low < cuts[0] else f"over {low:,g}" if high > cuts[-1] else f"{low:,g} to {high:,g}"
        )
        yield words, (low < values) & (values <= high)


class _Turn:
    def __init__(self, hindsight: Hindsight, deals: NDArray[np.intp], turn_word: str) -> None:
        self._hindsight, self._deals, self._turn_word = hindsight, deals, turn_word
        self._gains = np.asarray(hindsight.gains, float).reshape(len(deals), len(hindsight.tweaks))
        self._measuring = deals % 2 == 1

    def _row(self, tweak: int, games: NDArray[np.bool_] | slice) -> Row:
        gain, margin = _mean(self._gains[games, tweak], self._deals[games])
        margin = math.hypot(margin, self._hindsight.doubts[tweak] if self._hindsight.doubts else 0)
        values = self._hindsight.tweaks[tweak].values
        return {self._turn_word: self._hindsight.turn, **values, "gain": gain, "margin": margin}

    def changes(self) -> list[Row]:
        return [self._row(tweak, slice(None)) for tweak in range(len(self._hindsight.tweaks))]

    def _chosen(self) -> list[int]:
        """The one that gains most, and the best of the rest allowing for luck: a small, sure gain isn't crowded out.

        Of changes that fare just alike, as when a limit is never reached, only the mildest counts.
        """
        distinct = np.sort(np.unique(self._gains[~self._measuring], axis=1, return_index=True)[1])
        rows = {tweak: self._row(tweak, ~self._measuring) for tweak in distinct.tolist()}
        gaining = sorted((it for it in rows if rows[it]["gain"] > ROUNDING), key=lambda it: -rows[it]["gain"])
        return gaining[:1] + sorted(gaining[1:], key=lambda it: rows[it]["margin"] - rows[it]["gain"])[:1]

    def _breakdown(self, tweak: int) -> Iterator[Row]:
        for title, values in self._hindsight.circumstances.items():
            groups = [(words, games & self._measuring) for words, games in _thirds(np.asarray(values, float))]
            groups = [each for each in groups if each[1].any()]
            if len(groups) > 1 and all(len(set(self._deals[games])) >= _FEWEST_IN_A_GROUP for _, games in groups):
                for words, games in groups:
                    gain, margin = _mean(self._gains[games, tweak], self._deals[games])
                    yield {"by": title, "group": words, "gain": gain, "margin": margin}

    def candidates(self) -> Iterator[Row]:
        for tweak in self._chosen():
            yield self._row(tweak, self._measuring) | {
                "words": self._hindsight.tweaks[tweak].words,
                "estimate": self._hindsight.estimate,
                "breakdown": list(self._breakdown(tweak)),
            }


def review_games(game: Game, games: Iterable[tuple[Any, PastGame]]) -> Review:
    """Each game comes with anything that names its deal. They are read once, so they can be played as they are read."""
    require_hindsight(game)
    numbers: dict[Any, int] = {}
    deals: list[int] = []

    def counted() -> Iterator[PastGame]:
        for deal, each in games:
            deals.append(numbers.setdefault(deal, len(numbers)))
            yield each

    with game_code(type(game)):
        found: Sequence[Hindsight] = game.hindsight(counted())
        if len(numbers) < FEWEST_DEALS:
            return Review(game.turn_word, len(deals), len(numbers))
        turns = [_Turn(each, np.array(deals), game.turn_word) for each in found]
        candidates = [each for turn in turns for each in turn.candidates()]
        changes = [each for turn in turns for each in turn.changes()]
    # Several are measured, so each must clear a higher bar than its own margin.
    freedom = len(numbers) // 2 - 1
    bar = t_quantile(freedom, 0.05 / max(1, len(candidates))) / t_quantile(freedom)
    clear = sorted((it for it in candidates if it["gain"] > bar * it["margin"] + ROUNDING), key=lambda it: -it["gain"])
    hidden = max([0.0, *(each["gain"] + each["margin"] for each in changes)])
    return Review(game.turn_word, len(deals), len(numbers), clear, hidden, changes)
