"""`arena compare`."""

from dataclasses import asdict
from itertools import count
from typing import Annotated

import typer

from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.referee.record import Record
from agent_sdk.tournament.bench import Bench
from agent_sdk.tournament.compare import play_comparison
from agent_sdk.tournament.dealing import Fixture
from server.cli.student.laptop.target import Target
from server.cli.terminal import lineup, options, output
from server.cli.terminal.faults import FaultLog
from server.cli.terminal.saving import Saver


def compare(
    first: Annotated[str, typer.Argument(metavar="A", help=options.AGENT_HELP)],
    second: Annotated[str, typer.Argument(metavar="B", help="The agent to measure against A.")],
    against: options.Against = None,
    game: options.Game = None,
    games: options.Games = None,
    seed: options.Seed = None,
    settings: options.Set = None,
    workers: options.Workers = 1,
    keep_state: options.KeepState = False,
    save: options.Save = None,
    as_json: options.Json = False,
    competition: options.AsIn = None,
) -> None:
    """Play two agents in the same hands of the same deals, and say which is better."""
    faults, saver, played = FaultLog(), Saver(save), count(1)
    with output.agents_print_to_stderr(), output.progress("Playing") as advance:
        target = Target.of(game, settings, competition)
        rules, (one, other, *rivals) = target.line_up([first, second, *(against or [])], keep_state=keep_state)

        def watch(which: int, fixture: Fixture, record: Record, total: int) -> None:
            for fault in record.faults:
                position = fixture.positions[fault.seat]
                name = record.agents[fault.seat] if position else (first, second)[which]
                faults.add(position + 1 if position else which, name, [fault])
            saver.save_played(fixture, record)
            advance(next(played), 2 * total)

        field = lineup.opposition(rules, rivals)
        bench = Bench(rules, field, games, workers, target.turn_seconds, target.time_limits, watch)
        result = play_comparison(bench, [one, other], seed)
    names = (first, second) if first != second else (f"{first} (first)", f"{second} (second)")
    rows: list[list[Cell]] = [
        [name, mean, result.games, n] for name, mean, n in zip(names, result.means, result.faults, strict=True)
    ]
    difference, margin = result.difference, result.margin
    interval = (
        "no interval from one deal"
        if margin is None
        else f"95% interval {difference - margin:+z,.2f} to {difference + margin:+z,.2f}"
    )
    if result.verdict != "too close to call":
        verdict = f"{names[difference > 0]} is better."
    elif difference == 0 and not margin:
        verdict = "too close to call. They scored exactly the same."
    else:
        verdict = "too close to call. More --games would narrow the interval."
    output.report(
        as_json,
        {"game": rules.id, "agents": [first, second], **asdict(result), "verdict": result.verdict},
        Section(f"{rules.id}: {rules.score_word}, seed {result.seed}", ["Agent", "Mean", "Games", "Faults"], rows),
        f"Difference, second less first: {difference:+z,.2f} ({interval})",
        f"Verdict: {verdict}",
    )
    saver.tell()
    faults.tell()
    raise typer.Exit(1 if faults else 0)
