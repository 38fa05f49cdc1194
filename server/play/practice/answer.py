"""From a practice's deals to its answer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from agent_sdk.tournament.change import change_between, verdict_on
from agent_sdk.tournament.ranges import Numbers, ranges_from, spread_of
from agent_sdk.tournament.standings import Identity, Standing, median_of
from server.play.practice.sampling import OWN
from server.results.baselines import against
from server.wire.practice import Answer


def _sharpened(means: Numbers, known: Mapping[int, Standing]) -> Numbers:
    """Space some classmates as the overall table does, which has far more of their games than a sample."""
    if known:
        columns, leads = list(known), np.array([row.lead for row in known.values()])
        means = means.copy()
        means[:, columns] = means[:, columns].mean(axis=1, keepdims=True) + leads - leads.mean()
    return means


def answer_from(
    field: Sequence[Identity], candidate: Numbers, version: Numbers | None, known: Mapping[int, Standing], games: int
) -> Answer:
    """`candidate` and `version` have a row of the field's means for each deal. `known` is by position."""
    candidate = _sharpened(candidate, known)
    means = candidate.mean(axis=0)
    spread = spread_of(candidate - median_of(field, candidate)[:, None], np.ones(len(candidate)))
    table_margins = np.array([known[at].margin if at in known else 0.0 for at in range(len(field))])
    gaps = np.hypot(spread.gaps, np.hypot.outer(table_margins, table_margins))
    rank_low, rank_high = ranges_from(replace(spread, gaps=gaps).beats(means))[OWN]
    answer = Answer(
        games=games,
        mean=means[OWN],
        lead=means[OWN] - median_of(field, means),
        lead_margin=spread.margin(OWN),
        rank_low=rank_low,
        rank_high=rank_high,
        entrants=len(field),
        baselines=[
            against(each.name, means[OWN] - means[at], gaps[OWN, at]) for at, each in enumerate(field) if each.baseline
        ],
    )
    if version is not None:
        counted = [not each.baseline for each in field]
        change = change_between(_sharpened(version, known)[:, counted], candidate[:, counted])
        answer.version_mean = float(version.mean(axis=0)[OWN])
        answer.difference, answer.margin = change.difference, change.margin
        answer.verdict = verdict_on(change.difference, change.margin)
        answer.lead_change, answer.lead_change_margin = change.lead_change, change.lead_change_margin
    return answer
