"""`simulate`: a tournament in this process."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from agent_sdk.core.seeding import run_seed
from agent_sdk.games.registry import open_game
from agent_sdk.tournament.dealing import Dealing, Plan, default_games
from agent_sdk.tournament.field import Agents, as_contenders
from agent_sdk.tournament.local_run import LocalRun, choose_seed
from agent_sdk.tournament.results import Results
from agent_sdk.tournament.standings import Tally, fault_counts


def simulate(
    game: str | PathLike[str],
    agents: Agents,
    *,
    games: int | None = None,
    seed: int | None = None,
    dealing: Dealing = "duplicate",
    settings: Mapping[str, Any] | None = None,
    workers: int = 1,
    keep_records: bool = True,
) -> Results:
    """Play a tournament among agents, at least as many as a table has seats.

    An agent is a class or a function that makes one; a dict gives them names. Any number of `workers` gives the
    same results.
    Each plays `games` games (100 by default), rounded up to whole deals. In a two-player game, `games` counts the
    passes of a round robin (1 by default). An agent's failure is a fault in the records, never an exception here.
    """
    rules = open_game(game, settings)
    run = LocalRun(rules, as_contenders(agents, rules))
    seed = choose_seed(seed)
    games = default_games(rules.players) if games is None else games
    plan = Plan(len(run.entrants), rules.players, games, dealing, run_seed(seed))
    tally = Tally(plan, run.identities())
    records = []
    for fixture, record in run.play(plan, workers):
        tally.add(fixture.positions, record.scores, fault_counts(record))
        if keep_records:
            records.append(record)
    return Results(tally.standings(), records, seed, rules, plan)
