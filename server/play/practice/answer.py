"""From a practice's samples to its figures and their margins."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from agent_sdk.core.figures.intervals import margin_from, t_quantile
from agent_sdk.tournament.change import verdict_on
from agent_sdk.tournament.ranges import Numbers, Spread, spread_of, weighted_means
from agent_sdk.tournament.standings import Identity, Standing
from server.play.practice.sampling import OWN, Sample
from server.results.baselines import against
from server.wire.practice import Answer

_RESAMPLES = 1000
_MOST_GROUPS = 200


def _table(samples: Sequence[Sample]) -> tuple[Numbers, Numbers]:
    """A row of means for each sample, and its games."""
    return np.array([each.means for each in samples]), np.array([each.games for each in samples], dtype=float)


def _worth(rows: Numbers, games: Numbers) -> list[int]:
    """For each column, how many samples of one size its own are worth (Kish's effective sample size)."""
    seen = ~np.isnan(rows)
    return [round(each) for each in (games @ seen) ** 2 / (games**2 @ seen)]


def _spread(rows: Numbers, games: Numbers) -> Spread:
    """A few large samples among small ones tell less of the spread than their number suggests."""

    def factor(samples: int) -> float:
        return t_quantile(samples - 1) * math.sqrt(samples / (samples - 1))

    def widened(margins: Numbers, by: Numbers) -> Numbers:
        return np.multiply(margins, by, out=by.copy(), where=np.isfinite(by))

    spread, worth = spread_of(rows, games), _worth(rows, games)
    counts = zip(worth, spread.samples.tolist(), strict=True)
    wider = np.array([factor(few) / factor(many) if few > 1 else np.inf for few, many in counts])
    return Spread(widened(spread.margins, wider), widened(spread.gaps, np.maximum.outer(wider, wider)), np.array(worth))


def own_margin(candidate: Sequence[Sample], version: Sequence[Sample] | None) -> float | None:
    """Of the difference between the two, or without a version of the candidate's mean."""
    rows, games = _table(candidate)
    return _spread((rows - (_table(version)[0] if version else 0))[:, [OWN]], games).margin(0)


def _sharpened(rows: Numbers, known: Mapping[int, Standing]) -> Numbers:
    """Space some classmates as the overall table does, which has far more of their games than a sample."""
    if known:
        columns, leads = list(known), np.array([row.lead for row in known.values()])
        levels = np.ma.masked_invalid(rows[:, columns] - leads).mean(axis=1, keepdims=True)
        rows = rows.copy()
        rows[:, columns] = levels.filled(np.nan) + leads
    return rows


def _leads(rows: Numbers, games: Numbers) -> Numbers:
    """The student's lead, and then what it is with the samples drawn again, since luck also decides who the median is.

    Many samples are drawn in groups, so that memory stays flat.
    """
    groups = min(len(rows), _MOST_GROUPS)
    starts = np.arange(groups) * len(rows) // groups
    drawn = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), _RESAMPLES)
    times = np.vstack([np.ones(groups), drawn])
    totals, weights = (
        times @ np.add.reduceat(each * games[:, None], starts) for each in (np.nan_to_num(rows), ~np.isnan(rows))
    )
    means = np.divide(totals, weights, out=np.full_like(totals, np.nan), where=weights > 0)
    leads: Numbers = means[:, OWN] - np.nanmedian(means, axis=1)
    return leads


def _with_margin(values: Numbers, samples: int) -> tuple[float, float | None]:
    """`values` are as `_leads` gives them. A median of noisy means is biased, so they are measured from the first."""
    # Resampled means vary by (samples - 1) / samples of the sample variance, divided by samples.
    variance = float(np.mean((values[1:] - values[0]) ** 2)) * samples**2 / max(1, samples - 1)
    return float(values[0]), margin_from(samples, variance)


def answer_from(
    field: Sequence[Identity],
    candidate: Sequence[Sample],
    version: Sequence[Sample] | None,
    known: Mapping[int, Standing],
) -> Answer:
    """The two have samples of the same games. `known` is by position."""
    rows, games = _table(candidate)
    rows = _sharpened(rows, known)
    seen = np.flatnonzero(~np.isnan(rows).all(axis=0)).tolist()  # a short practice doesn't meet the whole of a class
    counted = [at for at in seen if not field[at].baseline]
    means, spread = weighted_means(rows[:, seen], games), _spread(rows[:, seen], games)
    samples = min(int(spread.samples[OWN]), _MOST_GROUPS)
    table_margins = np.array([known[at].margin if at in known else 0.0 for at in seen])
    gaps = np.hypot(spread.gaps, np.hypot.outer(table_margins, table_margins))
    rank_low, rank_high = replace(spread, gaps=gaps).range_of(OWN, means)
    leads = _leads(rows[:, counted], games)
    answer = Answer(
        games=int(games.sum()),
        mean=means[OWN],
        rank_low=rank_low,
        rank_high=rank_high + len(field) - len(seen),
        entrants=len(field),
        baselines=[
            against(field[at].name, means[OWN] - means[column], gaps[OWN, column])
            for column, at in enumerate(seen)
            if field[at].baseline
        ],
    )
    answer.lead, answer.lead_margin = _with_margin(leads, samples)
    if version:
        earlier = _sharpened(_table(version)[0], known)
        answer.version_mean = float(np.average(earlier[:, OWN], weights=games))
        answer.difference = float(np.average(rows[:, OWN] - earlier[:, OWN], weights=games))
        answer.margin = own_margin(candidate, version)
        answer.verdict = verdict_on(answer.difference, answer.margin)
        change = leads - _leads(earlier[:, counted], games)
        answer.lead_change, answer.lead_change_margin = _with_margin(change, samples)
    return answer
