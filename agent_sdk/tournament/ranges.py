"""How far luck could have moved each lead, and with it each rank.

An entrant's range is what remains once those who are clearly better and clearly worse are counted off. "Clearly" is a
paired t test over deals. A bootstrap over deals gives narrower ranges, but misses the true rank far more often than 5%
where deals are few or agents are alike.

Ten agents make 45 pairs, and luck would part some of them in most tables if each pair had a 5% chance. So the
pairs share one chance, by Holm's method.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agent_sdk.core.figures.intervals import t_quantile

Numbers = NDArray[np.float64]
ROUNDING = 1e-9
_MISSED = 0.04
"""The chance that a table parts any pair wrongly. It is under the promised 5%, since scores are only roughly normal."""


def _without_coincidences(gaps: Numbers) -> Numbers:
    """Where the table holds any luck, no pair is taken to have none. It gets the least that another pair shows.

    Among many pairs and few deals, some pair will differ by the very same amount each time.
    """
    known = gaps[np.isfinite(gaps)]
    lucky = known[known > 1e-6 * known.max(initial=0)]  # less than that is left by floating point
    return np.maximum(gaps, lucky.min()) if lucky.size else gaps


@dataclass(frozen=True)
class Spread:
    """Half the widths of 95% intervals. Each is infinite where there is too little to go by."""

    margins: Numbers
    """Of each entrant's lead."""
    gaps: Numbers
    """Of the difference between each two entrants, as a comparison on its own."""
    samples: NDArray[np.int_]
    """How many deals, or games that share no luck, each entrant's figures rest on."""

    @classmethod
    def unpaired(cls, margins: Numbers, games: Sequence[int]) -> "Spread":
        return cls(margins, np.hypot.outer(margins, margins), np.array(games))

    def margin(self, entrant: int) -> float | None:
        return float(self.margins[entrant]) if np.isfinite(self.margins[entrant]) else None

    def _shared_gaps(self, comparisons: int) -> Numbers:
        freedoms = np.maximum(1, self.samples - 1).tolist()
        wider = np.array([t_quantile(each, _MISSED / comparisons) / t_quantile(each) for each in freedoms])
        gaps: Numbers = _without_coincidences(self.gaps) * np.maximum.outer(wider, wider)
        return gaps

    def beats(self, leads: Numbers) -> NDArray[np.bool_]:
        """Whether each row's entrant is clearly better than each column's. In 19 tables of 20, none of it is wrong."""
        ahead, pairs = np.subtract.outer(leads, leads), len(leads) * (len(leads) - 1) // 2
        parted = 0
        while True:  # a pair that is parted leaves its share to the rest
            beats: NDArray[np.bool_] = ahead > self._shared_gaps(max(1, pairs - parted)) + ROUNDING
            if beats.sum() <= parted:
                return beats
            parted = int(beats.sum())

    def range_of(self, entrant: int, leads: Numbers) -> tuple[int, int]:
        """For where no other entrant's range is told. Then only this one's pairs share the chance of being wrong."""
        ahead, parted = leads[entrant] - leads, 0
        while True:
            clear = np.abs(ahead) > self._shared_gaps(max(1, len(leads) - 1 - parted))[entrant] + ROUNDING
            if clear.sum() <= parted:
                return 1 + int((ahead[clear] < 0).sum()), len(leads) - int((ahead[clear] > 0).sum())
            parted = int(clear.sum())


def ranges_from(beats: NDArray[np.bool_]) -> list[tuple[int, int]]:
    return list(zip((1 + beats.sum(axis=0)).tolist(), (len(beats) - beats.sum(axis=1)).tolist(), strict=True))


def weighted_means(by_deal: Numbers, games: Numbers) -> Numbers:
    """Of each column, over the deals in which it isn't nan."""
    means: Numbers = games @ np.nan_to_num(by_deal) / (games @ ~np.isnan(by_deal))
    return means


def _errors(by_deal: Numbers, games: Numbers) -> Numbers:
    """Each deal's share in the error of each mean, scaled so that their squares add up to its variance."""
    played = ~np.isnan(by_deal)
    deals, weights = played.sum(axis=0), games[:, None] / (games @ played)
    errors: Numbers = np.nan_to_num(by_deal - weighted_means(by_deal, games)) * weights
    return errors * np.sqrt(deals / np.maximum(deals - 1, 1))  # type: ignore[no-any-return]


def spread_of(leads: Numbers, games: Numbers) -> Spread:
    """`leads` has a row for each deal and a column for each entrant, nan where it didn't play.

    `games` gives each deal's weight.
    """
    errors, deals = _errors(leads, games), (~np.isnan(leads)).sum(axis=0)
    covariance = errors.T @ errors
    own = covariance.diagonal().copy()
    between = np.maximum(0, np.add.outer(own, own) - 2 * covariance)
    # The median entrant's lead is 0 by definition, so its luck shows only against the median of the others.
    for entrant in np.flatnonzero(np.nanmax(np.abs(leads), axis=0) < ROUNDING):
        others = np.delete(leads, entrant, axis=1)
        met = ~np.isnan(leads[:, entrant]) & ~np.isnan(others).all(axis=1)
        if met.any():
            own[entrant] = (_errors(np.nanmedian(others[met], axis=1)[:, None], games[met]) ** 2).sum()
    t = np.array([t_quantile(count - 1) if count > 1 else np.inf for count in deals.tolist()])
    widest = np.maximum.outer(t, t)

    def scaled(quantiles: Numbers, variances: Numbers) -> Numbers:
        return np.multiply(quantiles, np.sqrt(variances), out=quantiles.copy(), where=np.isfinite(quantiles))

    return Spread(scaled(t, own), scaled(widest, between), deals)
