"""Which games of a deal a practice plays, and what they say about the whole deal.

Most games of a large class are among classmates, and only place the median and the ranks. So a practice plays all the
games of the student and of the baselines, and a sample of the rest.
"""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from agent_sdk.core.game import Game
from agent_sdk.core.seeding import Seed, stream
from agent_sdk.tournament.bench import usual_games
from agent_sdk.tournament.dealing import Fixture, Plan
from agent_sdk.tournament.ranges import Numbers
from agent_sdk.tournament.standings import Identity

OWN = 0
"""The student's position in the field."""
OPPONENTS = 10
"""In a round robin, a pass meets only so many, so that there is time for several passes."""


@dataclass(frozen=True)
class SampledDeal:
    field: int
    own: list[Fixture]
    whole: list[Fixture]
    """The baselines' other games."""
    sample: list[Fixture]
    weight: float
    """How many games each of the sample stands for."""

    def means(self, scores: Mapping[int, Sequence[float]]) -> Numbers:
        """Each agent's mean in the deal, from the scores of each game by its number.

        It is the deal's mean, and how much more than others the agent made of the hands that it held. That is exact
        for an agent whose games were all played, and right on average for the rest.
        """
        games = [*self.own, *self.whole, *self.sample]
        weights = np.array([1.0] * (len(games) - len(self.sample)) + [self.weight] * len(self.sample))
        table = np.array([scores[game.number] for game in games])
        hands = np.average(table, axis=0, weights=weights)
        positions = np.array([game.positions for game in games])
        gains = np.bincount(positions.ravel(), ((table - hands) * weights[:, None]).ravel(), self.field)
        means: Numbers = hands.mean() + gains / len(self.own)
        means[OWN] = statistics.fmean(table[positions == OWN])  # the same, without the rounding
        return means


def practice_plan(game: Game, field: int, games: int | None, seed: Seed) -> Plan:
    opponents = OPPONENTS if game.format == "round-robin" else None
    return Plan.of(game, field, games or usual_games(game), "duplicate", seed, opponents)


def sampled_deals(plan: Plan, field: Sequence[Identity]) -> Iterator[SampledDeal]:
    chance = stream(plan.seed, "sample")
    for _, deal in groupby(plan, plan.deal_of):
        own: list[Fixture] = []
        whole: list[Fixture] = []
        rest: list[Fixture] = []
        for game in deal:
            with_baseline = any(field[at].baseline for at in game.positions)
            (own if OWN in game.positions else whole if with_baseline else rest).append(game)
        sample = chance.sample(rest, min(len(rest), len(own)))
        yield SampledDeal(plan.field, own, whole, sample, len(rest) / len(sample) if sample else 1.0)
