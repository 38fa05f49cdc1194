"""What changes when one agent takes another's place in a field. It only counts; the games are played elsewhere."""

import statistics
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agent_sdk.core.figures.intervals import TOO_FEW, margin_from, margin_of
from agent_sdk.tournament.ranges import ROUNDING

_RESAMPLES = 1000
_MAX_GROUPS = 200

Verdict = Literal["the first is better", "too close to call", "the second is better", "too few games to tell"]


@dataclass(frozen=True)
class Change:
    """The second less the first. A margin is half the width of a 95% interval, and None with only one deal."""

    difference: float
    """In the agent's own mean."""
    margin: float | None
    leads: tuple[float, float]
    lead_change: float
    lead_change_margin: float | None


def verdict_on(difference: float, margin: float | None) -> Verdict:
    if margin is None:
        return TOO_FEW
    if abs(difference) <= margin + ROUNDING:
        return "too close to call"
    return "the second is better" if difference > 0 else "the first is better"


def _lead(means: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(means[..., 0] - np.median(means, axis=-1))


def _lead_change_margin(first: NDArray[np.float64], second: NDArray[np.float64]) -> float | None:
    """By drawing the deals again, since luck also decides who the median agent is.

    Many deals are drawn in groups, so that memory stays flat.
    """
    groups = min(len(first), _MAX_GROUPS)
    if groups < 2:
        return None
    starts = np.arange(groups) * len(first) // groups
    drawn = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), _RESAMPLES)
    deals = drawn @ np.diff(starts, append=len(first))
    before, after = (_lead(drawn @ np.add.reduceat(each, starts) / deals[:, None]) for each in (first, second))
    # Resampled means vary by (groups - 1) / groups of the sample variance, divided by groups.
    return margin_from(groups, float(np.var(after - before)) * groups**2 / (groups - 1))


def change_between(first: ArrayLike, second: ArrayLike) -> Change:
    """Each has a row of mean scores for each of the same deals: the agent's, then those of the rest of its field."""
    one, other = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    differences = other[:, 0] - one[:, 0]
    before, after = float(_lead(one.mean(axis=0))), float(_lead(other.mean(axis=0)))
    return Change(
        difference=statistics.fmean(differences),
        margin=margin_of(differences),
        leads=(before, after),
        lead_change=after - before,
        lead_change_margin=_lead_change_margin(one, other),
    )
