"""`arena simulate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from agent_sdk.core.documents.sheets import csv_file
from agent_sdk.core.documents.story import Account
from agent_sdk.core.errors import UsageError
from agent_sdk.core.game_errors import game_code
from agent_sdk.core.text import count
from agent_sdk.tournament.local_run import LocalRun
from agent_sdk.tournament.results import game_rows
from agent_sdk.tournament.simulate import Simulation
from server.cli.student.laptop.progress import playing
from server.cli.student.laptop.target import Target
from server.cli.terminal import lineup, options, output
from server.cli.terminal.faults import FaultLog
from server.cli.terminal.plots import check_chart_file, save_chart
from server.cli.terminal.saving import Saver


def simulate(
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=options.AGENT_HELP)],
    game: options.Game = None,
    games: options.Games = None,
    seed: options.Seed = None,
    settings: options.Set = None,
    dealing: Annotated[options.Dealing, typer.Option(help="How luck is dealt.")] = options.Dealing.duplicate,
    opponents: Annotated[
        int | None, typer.Option(metavar="K", min=1, help="In a round robin: meet only K others.")
    ] = None,
    workers: options.Workers = None,
    keep_state: options.KeepState = False,
    save: options.Save = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a row for each agent in each game.")] = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
    competition: options.AsIn = None,
    fixed_seats: Annotated[bool, typer.Option("--fixed-seats", help="Seat the agents in the order given.")] = False,
) -> None:
    """Play a tournament on this machine, with bots in the empty seats."""
    faults, saver = FaultLog(), Saver(save)
    with output.agents_print_to_stderr():
        target = Target.of(game, settings, competition)
        rules, named = target.line_up(agents, keep_state=keep_state)
        field = lineup.filled(rules, named)
        # A program gets the agents' own names, and tells rows apart by their ids.
        labels = [each.name for each in field] if as_json else lineup.labels(field, agents)
        with game_code(type(rules)):
            digest = rules.digest(labels)
        spares, scores_only = lineup.bots(rules, rules.players - 1), not (save or csv or digest)
        run = LocalRun(rules, field, spares, target.turn_seconds, target.time_limits, scores_only)
        simulation = Simulation(run, games, dealing.value, seed, opponents, fixed_seats)
        plan, seed = simulation.plan, simulation.seed
        if plot and digest is None:
            raise UsageError(f"a tournament of {rules.id} has no chart; `arena replay --plot` draws one of its games")
        check_chart_file(plot)
        with playing(suggest_workers=workers is None and not keep_state) as advance, csv_file(csv) as write_row:
            for fixture, record in simulation.play(1 if workers is None else workers):
                saver.save_played(fixture, record)
                for row in game_rows(rules, plan, fixture, record) if csv else ():
                    write_row(row)
                if digest:
                    with game_code(type(rules)):
                        digest.add(fixture.positions, record.outcomes)
                for fault in record.faults:
                    position = fixture.positions[fault.seat]
                    faults.add(
                        position, labels[position] if position < len(labels) else record.agents[fault.seat], [fault]
                    )
                advance(fixture.number + 1, len(plan))
    standings = simulation.tally.standings()
    document = {"game": rules.id, "seed": seed, "dealing": dealing, "standings": standings, "faults": faults.data()}
    title = f"{rules.id}: {count(len(plan), 'game')}, {rules.score_word}, seed {seed}"
    with game_code(type(rules)):
        account = digest.account() if digest else Account()
    shown = {each.id: label for each, label in zip(run.identities(), labels, strict=True)}
    table = output.standings_section(title, [replace(row, name=shown[row.id]) for row in standings])
    output.report(as_json, document | account.data, table, *account.sections)
    if plot and digest:
        with game_code(type(rules)):
            save_chart(digest.draw, plot)
    saver.tell()
    faults.tell()
    raise typer.Exit(1 if faults else 0)
