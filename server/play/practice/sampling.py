"""Which games a practice plays, how they are put into batches, and what they say about the whole field.

Most games of a large class are among classmates, and only place the median and the ranks. So a practice plays the games
of the student and of the baselines, and a sample of the rest.

A batch has at most one game of each deal, since its children are kept. A set is the batches that share their deals.
"""

import statistics
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, groupby, islice, zip_longest
from operator import attrgetter

import numpy as np

from agent_sdk.core.game import Game
from agent_sdk.core.seeding import Seed, derive, stream
from agent_sdk.tournament.dealing import MAX_GAMES, Fixture, Plan
from agent_sdk.tournament.ranges import Numbers
from agent_sdk.tournament.standings import Identity

OWN = 0
"""The student's position in the field."""
OPPONENTS = 10
"""In a round robin, a pass meets only so many, so that there is time for several passes."""
BATCH_GAMES = 10
"""A longer batch would save little more, and meet fewer opponents."""
_BATCH_PASSES = 5
_LEAST_SETS = 10
"""With fewer draws of opponents, Student's t widens a margin by much."""

Scores = Mapping[int, Sequence[float]]
"""Of each game by its number."""


@dataclass(frozen=True)
class Sample:
    """Luck and opponents that are drawn apart from those of every other sample. Margins are taken over these."""

    means: Numbers
    """By position; nan for an agent of whom it says nothing."""
    games: int
    """The student's."""


@dataclass(frozen=True)
class BatchSet(ABC):
    own: list[list[Fixture]]
    """The student's batches, which the candidate and the version each play."""
    others: list[list[Fixture]]
    """Those that are played once."""

    @property
    def deals(self) -> int:
        return len(self.own[0])

    @abstractmethod
    def samples(self, scores: Scores) -> list[Sample]: ...


class Dealer(ABC):
    partial: bool
    """Whether the classmates' means rest on only some of the games that a run would have."""

    @abstractmethod
    def size_for(self, deals: int) -> int:
        """How many games a batch should have, in a practice of about so many deals."""

    @abstractmethod
    def deal(self, size: int) -> BatchSet:
        """The next set, of so many new deals."""


@dataclass(frozen=True)
class _Tables(BatchSet):
    field: int
    sources: Mapping[int, list[Fixture]]
    """By position, the batch that an agent's mean is taken from."""

    def samples(self, scores: Scores) -> list[Sample]:
        means = np.full(self.field, np.nan)
        for at, batch in self.sources.items():
            means[at] = statistics.fmean(scores[game.number][game.positions.index(at)] for game in batch)
        return [Sample(means, self.deals)]


class _TableDealer(Dealer):
    """A batch is one table that stays together, and moves round by a seat after each deal.

    Classmates are measured at a table that is drawn from the whole field, so they meet the student as often as in a
    run. A baseline is measured in the student's place, with the same hands and opponents.
    """

    def __init__(self, players: int, field: Sequence[Identity], seed: Seed) -> None:
        self._field, self._seed, self._chance = len(field), seed, stream(seed, "sample")
        self._baselines = [at for at, each in enumerate(field) if each.baseline]
        self._tables = (each.positions for each in Plan(len(field), players, MAX_GAMES, "independent", seed))
        self._deals, self._numbers = count(), count()
        self.partial = len(field) > players

    def size_for(self, deals: int) -> int:
        return max(1, min(BATCH_GAMES, deals // _LEAST_SETS))

    def deal(self, size: int) -> BatchSet:
        deals = [derive(self._seed, "deal", number) for number in islice(self._deals, size)]

        def batch_at(table: Sequence[int]) -> list[Fixture]:
            shifts = (turn % len(table) for turn in count())
            seatings = ((*table[shift:], *table[:shift]) for shift in shifts)
            return [Fixture(next(self._numbers), *each, self._seed) for each in zip(deals, seatings, strict=False)]

        table = drawn = next(self._tables)
        if OWN not in drawn:
            opponents = self._chance.sample(range(1, self._field), len(drawn) - 1)
            table = tuple(self._chance.sample([OWN, *opponents], len(drawn)))
        own = batch_at(table)
        sources = dict.fromkeys(drawn, own if OWN in drawn else batch_at(drawn)) | {OWN: own}
        for baseline in self._baselines:
            sources[baseline] = own if baseline in table else batch_at([baseline if at == OWN else at for at in table])
        others = {batch[0].number: batch for batch in sources.values() if batch is not own}
        return _Tables([own], list(others.values()), self._field, sources)


@dataclass(frozen=True)
class _Pass:
    field: int
    own: list[Fixture]
    whole: list[Fixture]
    """The baselines' other games."""
    sample: list[Fixture]
    weight: float
    """How many games each of the sample stands for."""

    def means(self, scores: Scores) -> Numbers:
        """The pass's mean, and how much more than others each agent made of the hands that it held.

        That is exact for an agent whose games were all played, and right on average for the rest.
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


@dataclass(frozen=True)
class _Passes(BatchSet):
    passes: list[_Pass]

    def samples(self, scores: Scores) -> list[Sample]:
        return [Sample(each.means(scores), len(each.own)) for each in self.passes]


def _across(passes: Sequence[list[Fixture]]) -> list[list[Fixture]]:
    """Batches of one game from each pass. They are sorted, so that a pair that meets in every pass is one batch."""
    in_order = (sorted(games, key=attrgetter("positions")) for games in passes)
    return [list(filter(None, games)) for games in zip_longest(*in_order)]


class _PassDealer(Dealer):
    """Here the opponent matters more than the luck, so each pass draws its own, and only some children are kept."""

    def __init__(self, game: Game, field: Sequence[Identity], seed: Seed) -> None:
        plan = Plan.of(game, len(field), MAX_GAMES, "duplicate", seed, OPPONENTS)
        self._passes = self._sampled(plan, field)
        self.partial = next(self._sampled(plan, field)).weight > 1

    @staticmethod
    def _sampled(plan: Plan, field: Sequence[Identity]) -> Iterator[_Pass]:
        chance = stream(plan.seed, "sample")
        for _, games in groupby(plan, plan.deal_of):
            own: list[Fixture] = []
            whole: list[Fixture] = []
            rest: list[Fixture] = []
            for game in games:
                with_baseline = any(field[at].baseline for at in game.positions)
                (own if OWN in game.positions else whole if with_baseline else rest).append(game)
            sample = chance.sample(rest, min(len(rest), len(own)))
            yield _Pass(plan.field, own, whole, sample, len(rest) / len(sample) if sample else 1.0)

    def size_for(self, deals: int) -> int:
        return _BATCH_PASSES

    def deal(self, size: int) -> BatchSet:
        passes = list(islice(self._passes, size))
        others = _across([each.whole for each in passes]) + _across([each.sample for each in passes])
        return _Passes(_across([each.own for each in passes]), others, passes)


def dealer_for(game: Game, field: Sequence[Identity], seed: Seed) -> Dealer:
    return _PassDealer(game, field, seed) if game.format == "round-robin" else _TableDealer(game.players, field, seed)
