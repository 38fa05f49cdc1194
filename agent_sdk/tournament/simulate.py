"""`simulate`: a tournament in this process."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from agent_sdk.core.seeding import run_seed
from agent_sdk.games.registry import GameName, open_game
from agent_sdk.referee.record import Record
from agent_sdk.tournament.dealing import Dealing, Fixture, Plan
from agent_sdk.tournament.field import Agents, as_contenders
from agent_sdk.tournament.local_run import LocalRun, choose_seed
from agent_sdk.tournament.results import Results
from agent_sdk.tournament.standings import Tally, fault_counts


class Simulation:
    """A tournament that is tallied as its games stream past."""

    def __init__(
        self,
        run: LocalRun,
        games: int | None,
        dealing: Dealing,
        seed: int | None,
        opponents: int | None,
        fixed_seats: bool = False,
    ) -> None:
        self.seed = choose_seed(seed)
        plan = Plan.of(run.game, len(run.entrants), games, dealing, run_seed(self.seed), opponents)
        self.plan = replace(plan, fixed_seats=True) if fixed_seats else plan
        self.tally = Tally(self.plan, run.identities())
        self._run = run

    def play(self, workers: int) -> Iterator[tuple[Fixture, Record]]:
        for fixture, record in self._run.play(self.plan, workers):
            self.tally.add(fixture.positions, record.scores, fault_counts(record))
            yield fixture, record


def simulate(
    game: GameName,
    agents: Agents,
    *,
    games: int | None = None,
    seed: int | None = None,
    dealing: Dealing = "duplicate",
    settings: Mapping[str, Any] | None = None,
    workers: int = 1,
    keep_records: bool = True,
    opponents: int | None = None,
    fixed_seats: bool = False,
) -> Results:
    """Play a tournament among agents, at least as many as a table has seats.

    An agent is a class or a function that makes one; a dict gives them names. Any number of `workers` gives the
    same results.
    Each plays `games` games (100 by default), rounded up to whole deals. In a round robin, `games` counts the passes
    (1 by default), and `opponents` has each meet only so many others in a pass. With `fixed_seats`, the first agent
    always has the first role, and so on, and `games` games are played.
    An agent's failure is a fault in the records, never an exception here.
    """
    rules = open_game(game, settings)
    run = LocalRun(rules, as_contenders(agents, rules), scores_only=not keep_records)
    simulation = Simulation(run, games, dealing, seed, opponents, fixed_seats)
    records = [record for _, record in simulation.play(workers) if keep_records]
    return Results(simulation.tally.standings(), records, simulation.seed, rules, simulation.plan)
