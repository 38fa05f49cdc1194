"""`simulate`: a tournament in this process."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

from agent_sdk.core.seeding import run_seed
from agent_sdk.games.registry import open_game
from agent_sdk.play.contenders import Agents, contenders
from agent_sdk.play.dealing import Dealing, Plan, default_games
from agent_sdk.play.record import Record
from agent_sdk.play.standings import Standing, Tally, fault_counts
from agent_sdk.play.tournament import Tournament, choose_seed


@dataclass(frozen=True)
class Results:
    standings: list[Standing]
    records: list[Record]
    seed: int
    """Pass it to `simulate` to get these results again."""


def simulate(
    game: str | PathLike[str],
    agents: Agents,
    *,
    games: int | None = None,
    seed: int | None = None,
    dealing: Dealing = "duplicate",
    settings: Mapping[str, Any] | None = None,
) -> Results:
    """Play a tournament among agent classes, at least as many as a table has seats.

    Each plays `games` games (100 by default), rounded up to whole deals. In a two-player game, `games` counts the
    passes of a round robin (1 by default). An agent's failure is a fault in the records, never an exception here.
    """
    rules = open_game(game, settings)
    tournament = Tournament(rules, contenders(agents, rules))
    seed = choose_seed(seed)
    games = default_games(rules.players) if games is None else games
    plan = Plan(len(tournament.contenders), rules.players, games, dealing, run_seed(seed))
    tally = Tally(plan, tournament.identities())
    records = []
    for fixture, record in tournament.play(plan):
        tally.add(fixture.positions, record.scores, fault_counts(record))
        records.append(record)
    return Results(tally.standings(), records, seed)
