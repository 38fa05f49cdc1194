"""`compare`: two agents in the same hands of the same deals."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.figures.intervals import margin_of
from agent_sdk.core.game import Game
from agent_sdk.core.seeding import run_seed
from agent_sdk.games.registry import GameName, open_game
from agent_sdk.referee.record import Record
from agent_sdk.tournament.dealing import Fixture, Plan
from agent_sdk.tournament.field import Agents, Contender, as_contender, as_contenders
from agent_sdk.tournament.local_run import LocalRun, choose_seed


@dataclass(frozen=True)
class Comparison:
    means: tuple[float, float]
    difference: float
    """The second's mean less the first's."""
    margin: float | None
    """Half the width of the difference's 95% interval; None with only one deal."""
    games: int
    """That each played."""
    faults: tuple[int, int]
    seed: int

    @property
    def verdict(self) -> str:
        if self.margin is None or abs(self.difference) <= self.margin:
            return "too close to call"
        return "the second is better" if self.difference > 0 else "the first is better"


Watcher = Callable[[int, Fixture, Record, int], None]
"""Told which of the two played, the game, and how many games each will play."""


def play_comparison(
    game: Game,
    pair: Sequence[Contender],
    against: Sequence[Contender],
    games: int | None,
    seed: int | None,
    *,
    workers: int = 1,
    turn_seconds: float | None = None,
    watch: Watcher | None = None,
) -> Comparison:
    seed = choose_seed(seed)
    games = game.default_games * (10 if game.format == "round-robin" else 2) if games is None else games
    plan = Plan.of(game, 1 + len(against), games, "duplicate", run_seed(seed))
    fixtures = [fixture for fixture in plan if 0 in fixture.positions]
    by_deal: list[list[float]] = []
    faults = [0, 0]
    for which, each in enumerate(pair):
        scores: defaultdict[int, list[float]] = defaultdict(list)
        for fixture, record in LocalRun(game, [each, *against], (), turn_seconds).play(fixtures, workers):
            seat = fixture.positions.index(0)
            scores[plan.deal_of(fixture)].append(record.scores[seat])
            faults[which] += sum(fault.seat == seat for fault in record.faults)
            if watch:
                watch(which, fixture, record, len(fixtures))
        by_deal.append([statistics.fmean(deal) for deal in scores.values()])
    differences = [second - first for first, second in zip(*by_deal, strict=True)]
    means = statistics.fmean(by_deal[0]), statistics.fmean(by_deal[1])
    margin = margin_of(differences)
    return Comparison(means, statistics.fmean(differences), margin, len(fixtures), (faults[0], faults[1]), seed)


def compare(
    game: GameName,
    first: AgentFactory,
    second: AgentFactory,
    against: Agents,
    *,
    games: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: int = 1,
) -> Comparison:
    """Play two agents with the same luck against the same field, which must fill the rest of a table.

    Each plays `games` games (200 by default), or in a two-player game as many passes (10 by default).
    """
    rules = open_game(game, settings)
    pair = [as_contender(first, rules), as_contender(second, rules)]
    return play_comparison(rules, pair, as_contenders(against, rules), games, seed, workers=workers)
