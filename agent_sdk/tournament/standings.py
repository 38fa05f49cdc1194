"""From scores to standings."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from agent_sdk.core.figures.digits import decimals_apart
from agent_sdk.core.figures.intervals import TOO_FEW, margin_from
from agent_sdk.core.text import visible
from agent_sdk.referee.record import Record
from agent_sdk.tournament.dealing import Plan
from agent_sdk.tournament.ranges import Numbers, Spread, ranges_from, spread_of, weighted_means

KEPT_DEALS = 60


class Identity(NamedTuple):
    id: str
    name: str
    bot: bool = False
    baseline: bool = False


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
    """The mean less the median agent's mean."""
    margin: float | None
    """Half the width of the lead's 95% interval; null with only one deal, game or pass."""
    games: int
    faults: int
    too_close: bool
    """Whether it isn't clearly apart from the next row. Always true with no margin: too few games to tell."""
    rank_low: int | None = None
    rank_high: int | None = None
    """The best and the worst rank that it could well have (95%). None only in results that 1.0.0 pickled."""
    baseline: bool = False
    """Whether it is staff's own agent, which the median leaves out. `bot` is true for it too."""

    @property
    def ranks(self) -> str:
        """The range, as people read it."""
        low, high = self.rank_low or self.rank, self.rank_high or self.rank
        return str(low) if low == high else f"{low}\N{EN DASH}{high}"


Row = TypeVar("Row", bound=Standing)


def names_apart(names: Sequence[str], ids: Sequence[str]) -> list[str]:
    """For showing: a name that looks like another, or like nothing, gains the start of its id."""
    looks = list(map(visible, names))
    seen = Counter(looks)
    return [
        name if look and seen[look] == 1 else f"{name if look else 'unnamed'} #{key[:5]}"
        for name, look, key in zip(names, looks, ids, strict=True)
    ]


def told_apart(rows: Sequence[Row]) -> list[Row]:
    names = names_apart([row.name for row in rows], [row.id for row in rows])
    return [row if name == row.name else replace(row, name=name) for row, name in zip(rows, names, strict=True)]


def range_note(rows: Sequence[Standing]) -> str | None:
    """Why some ranges are the whole field, if that is for want of games."""
    if len(rows) < 2 or all(row.margin is not None for row in rows):
        return None
    who = "any agent" if all(row.margin is None for row in rows) else "an agent with no margin"
    return (
        f"There are {TOO_FEW}. Luck is what differs when the same agents play again. It takes at least two deals, "
        f"or two passes of a round robin, to tell it from skill, so {who} could have any rank."
    )


def decimals_of(rows: Sequence[Standing]) -> int:
    """Enough that rows which the table tells apart don't read the same."""
    pairs = []
    for upper, lower in pairwise(rows):
        if not upper.too_close or upper.ranks != lower.ranks:
            pairs += [(upper.mean, lower.mean), (upper.lead, lower.lead)]
    return decimals_apart(pairs)


def median_of(field: Sequence[Identity], scores: Numbers) -> Numbers:
    """Of the agents' scores, which lie along the last axis. Baselines are left out."""
    counted = [at for at, each in enumerate(field) if not each.baseline] or list(range(len(field)))
    return np.asarray(np.median(scores[..., counted], axis=-1))


def ranked(
    field: Sequence[Identity],
    *,
    means: Sequence[float],
    spread: Spread,
    games: Sequence[int],
    faults: Sequence[int],
) -> list[Standing]:
    """The rows in order, from figures that are by position."""
    median = float(median_of(field, np.array(means)))
    leads = [mean - median for mean in means]
    # Rounded, so that the order in which equal scores were added up can't split a tie.
    keys = [(count == 0, -round(lead, 9)) for count, lead in zip(games, leads, strict=True)]
    order, beats = sorted(range(len(field)), key=keys.__getitem__), spread.beats(np.array(leads))
    ranges = ranges_from(beats)

    rows: list[Standing] = []
    for place, at in enumerate(order):
        rows.append(
            Standing(
                field[at].id,
                field[at].name,
                field[at].bot,
                rank=rows[-1].rank if place > 0 and keys[at] == keys[order[place - 1]] else place + 1,
                mean=means[at],
                lead=leads[at],
                margin=spread.margin(at),
                games=games[at],
                faults=faults[at],
                too_close=spread.margin(at) is None or (place + 1 < len(order) and not beats[at, order[place + 1]]),
                rank_low=ranges[at][0],
                rank_high=ranges[at][1],
                baseline=field[at].baseline,
            )
        )
    return rows


def fault_counts(record: Record) -> list[int]:
    counts = [0] * len(record.scores)
    for fault in record.faults:
        counts[fault.seat] += 1
    return counts


class Tally:
    """Takes the games of a plan in order, keeping one number for each entrant and deal."""

    def __init__(self, plan: Plan, field: Sequence[Identity]) -> None:
        self._plan, self._field = plan, field
        self._block = plan.block
        self._played = 0
        self._games = [0] * len(field)
        self.faults = [0] * len(field)
        self._means = [0.0] * len(field)
        self._totals = [0.0] * len(field)
        self._squares = [0.0] * len(field)
        self._deal_totals = array("d")
        self._deal_games: list[int] = []

    def add(self, positions: Sequence[int], scores: Sequence[float], faults: Sequence[int]) -> None:
        size, each = len(self._field), self._plan.games
        for position, score, count in zip(positions, scores, faults, strict=True):
            if position < size:
                # Where games share no luck, any of an entrant's games can be put together.
                deal = (
                    self._played // self._block
                    if self._block
                    else self._games[position] * min(each, KEPT_DEALS) // each
                )
                if deal == len(self._deal_games):
                    self._deal_totals.extend([0.0] * size)
                    self._deal_games.append(0)
                self._deal_totals[deal * size + position] += score
                if position == 0:  # every entrant plays as many games in a deal, so one is counted for all
                    self._deal_games[deal] += 1
                self._games[position] += 1
                self.faults[position] += count
                self._totals[position] += score
                before = self._means[position]
                self._means[position] = self._totals[position] / self._games[position]
                self._squares[position] += (score - before) * (score - self._means[position])  # Welford's update
        self._played += 1

    @property
    def median(self) -> float:
        """The median agent's mean."""
        return float(median_of(self._field, np.array(self._means)))

    def _leads(self) -> tuple[Numbers, Numbers]:
        """Each entrant's lead in each deal, without the luck that all shared, and each deal's games."""
        games = np.array(self._deal_games, dtype=float)
        scores = np.array(self._deal_totals).reshape(-1, len(self._field)) / games[:, None]
        return scores - (median_of(self._field, scores)[:, None] if self._block else self.median), games

    def leads_by_deal(self) -> tuple[Numbers, Numbers]:
        """For pooling: at most `KEPT_DEALS` rows, whose weighted mean is each entrant's lead, and their weights."""
        leads, games = self._leads()
        leads += np.array(self._means) - self.median - weighted_means(leads, games)
        starts = np.unique(np.arange(KEPT_DEALS) * len(games) // KEPT_DEALS)
        weights = np.add.reduceat(games, starts)
        return np.add.reduceat(leads * games[:, None], starts) / weights[:, None], weights

    def _own_margin(self, position: int) -> float:
        games = self._games[position]
        margin = margin_from(games, max(0.0, self._squares[position]) / max(1, games - 1))
        return math.inf if margin is None else margin

    def standings(self) -> list[Standing]:
        by_deal, games = self._leads()
        if self._block:
            spread = spread_of(by_deal, games)
        else:
            margins = np.array([self._own_margin(position) for position in range(len(self._field))])
            spread = Spread.unpaired(margins, self._games)
        return ranked(self._field, means=self._means, spread=spread, games=self._games, faults=self.faults)
