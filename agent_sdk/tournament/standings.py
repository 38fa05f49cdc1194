"""From scores to standings."""

import math
import statistics
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agent_sdk.core.intervals import margin_from, margin_of
from agent_sdk.referee.record import Record
from agent_sdk.tournament.dealing import Plan


class Identity(NamedTuple):
    id: str
    name: str
    bot: bool = False


@dataclass(frozen=True)
class Standing:
    """One row of the standings."""

    id: str
    """An opaque key that stays the same from run to run."""
    name: str
    bot: bool
    rank: int
    """By mean. Equal means share a rank."""
    mean: float
    lead: float
    """The mean less the median entrant's, deal by deal where deals are shared."""
    margin: float | None
    """Half the width of the lead's 95% interval; null with only one deal, game or pass."""
    games: int
    faults: int
    too_close: bool
    """Whether the gap to the next row is too close to call."""


def fault_counts(record: Record) -> list[int]:
    counts = [0] * len(record.scores)
    for fault in record.faults:
        counts[fault.seat] += 1
    return counts


class Tally:
    """Takes the games of a plan in order, keeping one number for each entrant and deal."""

    def __init__(self, plan: Plan, field: Sequence[Identity]) -> None:
        self._field = field
        self._block = plan.block
        self._played = 0
        self._games = [0] * len(field)
        self._faults = [0] * len(field)
        self._means = [0.0] * len(field)
        self._totals = [0.0] * len(field)
        self._squares = [0.0] * len(field)
        self._block_totals = [0.0] * len(field)
        self._block_means = array("d")
        self._games_a_block = (plan.block or 0) * plan.players // plan.field

    def add(self, positions: Sequence[int], scores: Sequence[float], faults: Sequence[int]) -> None:
        for position, score, count in zip(positions, scores, faults, strict=True):
            if position < len(self._field):
                self._games[position] += 1
                self._faults[position] += count
                self._totals[position] += score
                self._block_totals[position] += score
                before = self._means[position]
                self._means[position] = self._totals[position] / self._games[position]
                self._squares[position] += (score - before) * (score - self._means[position])  # Welford's update
        self._played += 1
        if self._block and self._played % self._block == 0:
            self._block_means.extend(total / self._games_a_block for total in self._block_totals)
            self._block_totals = [0.0] * len(self._field)

    def _own_margin(self, position: int) -> float | None:
        games = self._games[position]
        return margin_from(games, max(0.0, self._squares[position]) / max(1, games - 1))

    def standings(self) -> list[Standing]:
        # Rounded, so that the order in which equal scores were added up can't split a tie.
        keys = [(games == 0, -round(mean, 9)) for games, mean in zip(self._games, self._means, strict=True)]
        order = sorted(range(len(self._field)), key=keys.__getitem__)
        blocks = np.array(self._block_means).reshape(-1, len(self._field))
        if len(blocks):
            medians = np.median(blocks, axis=1)
            median = float(medians.mean())
            margins = [margin_of(column - medians) for column in blocks.T]
        else:
            median = statistics.median([m for m, games in zip(self._means, self._games, strict=True) if games] or [0.0])
            margins = [self._own_margin(position) for position in range(len(self._field))]

        def too_close(upper: int, lower: int) -> bool:
            first, second = margins[upper], margins[lower]
            if first is None or second is None:
                return keys[upper] == keys[lower]
            gap = margin_of(blocks[:, upper] - blocks[:, lower]) if len(blocks) else math.hypot(first, second)
            return keys[upper] == keys[lower] or self._means[upper] - self._means[lower] <= (gap or 0.0)

        rows: list[Standing] = []
        for place, position in enumerate(order):
            tied = place > 0 and keys[position] == keys[order[place - 1]]
            rows.append(
                Standing(
                    *self._field[position],
                    rank=rows[-1].rank if tied else place + 1,
                    mean=self._means[position],
                    lead=self._means[position] - median,
                    margin=margins[position],
                    games=self._games[position],
                    faults=self._faults[position],
                    too_close=place + 1 < len(order) and too_close(position, order[place + 1]),
                )
            )
        return rows
