"""`arena compare`."""

from dataclasses import asdict
from itertools import count
from typing import Annotated

import typer

from agent_sdk.core.documents.story import Cell, ScoreSection
from agent_sdk.core.figures.intervals import TOO_FEW
from agent_sdk.core.seeding import run_seed
from agent_sdk.referee.record import Record
from agent_sdk.tournament.bench import Bench
from agent_sdk.tournament.compare import comparison_decimals, play_comparison
from agent_sdk.tournament.dealing import Fixture
from agent_sdk.tournament.local_run import choose_seed
from server.cli.student.laptop.progress import playing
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
    workers: options.Workers = None,
    keep_state: options.KeepState = False,
    save: options.Save = None,
    as_json: options.Json = False,
    competition: options.AsIn = None,
) -> None:
    """Play two agents in the same hands of the same deals, and say which is better."""
    faults, saver, played = FaultLog(), Saver(save), count(1)
    with output.agents_print_to_stderr(), playing(suggest_workers=workers is None and not keep_state) as advance:
        target = Target.of(game, settings, competition)
        rules, (one, other, *rivals) = target.line_up(
            [first, second, *lineup.opponents(against)], keep_state=keep_state
        )

        def watch(which: int | None, fixture: Fixture, record: Record) -> None:
            for fault in record.faults:
                if position := fixture.positions[fault.seat]:
                    faults.add(position + 1, record.agents[fault.seat], [fault])
                elif which is not None:
                    faults.add(which, (first, second)[which], [fault])
            if which is not None:
                saver.save_played(fixture, record)
            advance(next(played), total)

        field, seed = lineup.opposition(rules, rivals), choose_seed(seed)
        workers = 1 if workers is None else workers
        bench = Bench(
            rules, field, games, workers, target.turn_seconds, target.time_limits, watch, scores_only=save is None
        )
        total = bench.total_games(2, run_seed(seed))
        result = play_comparison(bench, [one, other], seed)
    names = (first, second) if first != second else (f"{first} (first)", f"{second} (second)")
    assert result.leads is not None
    assert result.lead_change is not None
    rows: list[list[Cell]] = [
        [names[at], result.means[at], result.leads[at], result.games, result.faults[at]] for at in (0, 1)
    ]
    columns = ["Agent", "Mean", "Lead", "Games", "Faults"]
    difference, margin, decimals = result.difference, result.margin, comparison_decimals(result)
    lead_change = output.interval(result.lead_change, result.lead_change_margin, decimals)
    if result.verdict == TOO_FEW:
        verdict = f"{TOO_FEW}. It takes at least two deals, or two passes of a round robin; raise --games."
    elif result.verdict != "too close to call":
        verdict = f"{names[difference > 0]} is better."
    elif difference == 0 and not margin:
        verdict = "too close to call. They scored exactly the same."
    else:
        verdict = "too close to call. More --games would narrow the interval."
    output.report(
        as_json,
        {"game": rules.id, "agents": [first, second], **asdict(result), "verdict": result.verdict},
        ScoreSection(f"{rules.id}: {rules.score_word}, seed {result.seed}", columns, rows, decimals=decimals),
        f"Difference, second less first: {output.interval(difference, margin, decimals)}",
        f"Verdict: {verdict}",
        f"Change in lead, which is what ranks: {lead_change}",
    )
    saver.tell()
    faults.tell()
    raise typer.Exit(1 if faults else 0)
