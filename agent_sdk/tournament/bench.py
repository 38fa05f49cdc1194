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

Watcher = Callable[[int, Fixture, Record, int], None]
"""Told which of those on trial played, the game, and how many games each will play."""


class Showing(NamedTuple):
    by_deal: list[float]
    games: int
    faults: int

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

    def play(self, tried: Sequence[Contender], seed: Seed) -> list[Showing]:
        game, showings = self.game, []
        usual = game.default_games * (10 if game.format == "round-robin" else 2)
        plan = Plan.of(game, 1 + len(self.against), usual if self.games is None else self.games, "duplicate", seed)
        fixtures = [fixture for fixture in plan if 0 in fixture.positions]
        for which, each in enumerate(tried):
            scores: defaultdict[int, list[float]] = defaultdict(list)
            run, faults = LocalRun(game, [each, *self.against], (), self.turn_seconds, self.limits), 0
            for fixture, record in run.play(fixtures, self.workers):
                seat = fixture.positions.index(0)
                scores[plan.deal_of(fixture)].append(record.scores[seat])
                faults += sum(fault.seat == seat for fault in record.faults)
                if self.watch:
                    self.watch(which, fixture, record, len(fixtures))
            showings.append(Showing([statistics.fmean(deal) for deal in scores.values()], len(fixtures), faults))
        return showings
