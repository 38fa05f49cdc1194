"""`arena simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from agent_sdk.core.blame import game_code
from agent_sdk.core.documents.sheets import csv_file
from agent_sdk.core.documents.story import Account
from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import count
from agent_sdk.tournament.local_run import LocalRun
from agent_sdk.tournament.results import game_rows
from agent_sdk.tournament.simulate import Simulation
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
    workers: options.Workers = 1,
    keep_state: options.KeepState = False,
    save: options.Save = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a row for each agent in each game.")] = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Play a tournament in this process, with bots in the empty seats."""
    faults, saver = FaultLog(), Saver(save)
    with output.agents_print_to_stderr():
        rules, named = lineup.line_up(agents, game, settings, keep_state=keep_state)
        field = lineup.filled(rules, named)
        run = LocalRun(rules, field, lineup.bots(rules, rules.players - 1), lineup.TURN_SECONDS)
        simulation = Simulation(run, games, dealing.value, seed, opponents)
        plan, seed = simulation.plan, simulation.seed
        with game_code(type(rules)):
            digest = rules.digest([each.name for each in field])
        if plot and digest is None:
            raise UsageError(f"a tournament of {rules.id} has no chart; `arena replay --plot` draws one of its games")
        check_chart_file(plot)
        with output.progress("Playing") as advance, csv_file(csv) as write_row:
            for fixture, record in simulation.play(workers):
                saver.save_played(fixture, record)
                for row in game_rows(rules, plan, fixture, record) if csv else ():
                    write_row(row)
                if digest:
                    with game_code(type(rules)):
                        digest.add(fixture.positions, record.outcomes)
                for fault in record.faults:
                    faults.add(fixture.positions[fault.seat], record.agents[fault.seat], [fault])
                advance(fixture.number + 1, len(plan))
    standings = simulation.tally.standings()
    document = {"game": rules.id, "seed": seed, "dealing": dealing, "standings": standings, "faults": faults.data()}
    title = f"{rules.id}: {count(len(plan), 'game')}, {rules.score_word}, seed {seed}"
    with game_code(type(rules)):
        account = digest.account() if digest else Account()
    output.report(as_json, document | account.data, output.standings_section(title, standings), *account.sections)
    if plot and digest:
        with game_code(type(rules)):
            save_chart(digest.draw, plot)
    saver.tell()
    faults.tell()
    raise typer.Exit(1 if faults else 0)
