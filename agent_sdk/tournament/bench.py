"""One seat against a fixed field, so that whoever is put in it holds the same hands of the same deals."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from agent_sdk.core.game import Game
from agent_sdk.core.seeding import Seed
from agent_sdk.referee.record import Record
from agent_sdk.referee.turns import TimeLimits
from agent_sdk.tournament.dealing import Fixture, Plan
from agent_sdk.tournament.field import Contender
from agent_sdk.tournament.local_run import LocalRun

Watcher = Callable[[int | None, Fixture, Record], None]
"""Told which of those on trial played, or None for a game among the rest of the field, and the game."""

Scores = dict[tuple[int, int], list[float]]
"""By deal and position in the field."""


def usual_games(game: Game) -> int:
    """For a comparison, which needs more deals or passes than a run."""
    return game.default_games * (10 if game.format == "round-robin" else 2)


class BenchScores(NamedTuple):
    field_by_deal: list[list[float]]
    """Each deal's mean scores: the agent's, then its opponents'."""
    games: int
    faults: int

    @property
    def by_deal(self) -> list[float]:
        return [deal[0] for deal in self.field_by_deal]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.by_deal)


@dataclass(frozen=True)
class Bench:
    game: Game
    against: Sequence[Contender]
    games: int | None = None
    workers: int = 1
    turn_seconds: float | None = None
    limits: TimeLimits | None = None
    watch: Watcher | None = None
    scores_only: bool = False
    """Whether `watch` can do without records' actions and outcomes."""

    def _plan(self, seed: Seed) -> Plan:
        games = usual_games(self.game) if self.games is None else self.games
        return Plan.of(self.game, 1 + len(self.against), games, "duplicate", seed)

    def total_games(self, tried: int, seed: Seed) -> int:
        """How many games `play` takes for so many agents."""
        return sum(tried if 0 in fixture.positions else 1 for fixture in self._plan(seed))

    def _scores(self, agent: Contender, which: int | None, plan: Plan, games: list[Fixture]) -> tuple[Scores, int]:
        """Play the games. Returns everyone's scores, and how many faults the agent made."""
        scores: Scores = defaultdict(list)
        run = LocalRun(self.game, [agent, *self.against], (), self.turn_seconds, self.limits, self.scores_only)
        faults = 0
        for fixture, record in run.play(games, self.workers):
            for position, score in zip(fixture.positions, record.scores, strict=True):
                scores[plan.deal_of(fixture), position].append(score)
            faults += sum(fixture.positions[fault.seat] == 0 for fault in record.faults)
            if self.watch:
                self.watch(which, fixture, record)
        return scores, faults

    def play(self, tried: Sequence[Contender], seed: Seed) -> list[BenchScores]:
        """The games without the seat count for the median. They are the same whoever holds it, so are played once."""
        plan = self._plan(seed)
        own = [fixture for fixture in plan if 0 in fixture.positions]
        others = [fixture for fixture in plan if 0 not in fixture.positions]
        played = [self._scores(each, which, plan, own) for which, each in enumerate(tried)]
        shared: Scores = self._scores(tried[0], None, plan, others)[0] if others else defaultdict(list)
        deals, field = sorted(set(map(plan.deal_of, own))), range(plan.field)

        def means(scores: Scores) -> list[list[float]]:
            return [[statistics.fmean(scores[deal, at] + shared[deal, at]) for at in field] for deal in deals]

        return [BenchScores(means(scores), len(own), faults) for scores, faults in played]
