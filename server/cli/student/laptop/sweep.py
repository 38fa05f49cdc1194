"""`arena sweep`."""

import ast
import re
from itertools import count
from typing import Annotated, Any

import typer

from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import show
from agent_sdk.referee.record import Record
from agent_sdk.tournament.bench import Bench
from agent_sdk.tournament.dealing import Fixture
from agent_sdk.tournament.sweep import play_sweep, section_of
from server.cli.student.laptop.progress import playing
from server.cli.student.laptop.target import Target
from server.cli.terminal import lineup, options, output
from server.cli.terminal.faults import FaultLog
from server.cli.terminal.plots import check_chart_file

# A quoted text, or else one character. An apostrophe within a word opens no quote.
_PIECES = re.compile(r"""(?<!\w)(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|.""", re.DOTALL)


def _value(text: str) -> Any:
    """As Python reads it, if it is a number, True, False, None or another literal. Anything else is text."""
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError, TypeError):
        if text.startswith(("[", "(", "{", '"', "'")):
            raise UsageError(
                f"can't read the value {show(text)} of --param. Close each bracket and quote, and put text within "
                """brackets in quotes, as in --param 'wanted=["A","B"],["A"]'"""
            ) from None
        return text


def _split(values: str) -> list[str]:
    """At the commas that are outside brackets and quotes."""
    parts, depth = [""], 0
    for piece in _PIECES.findall(values):
        if piece in ("[", "(", "{"):
            depth += 1
        elif piece in ("]", ")", "}"):
            depth -= 1
        if piece == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts if part.strip()]


def _params(pairs: list[str]) -> dict[str, list[Any]]:
    params: dict[str, list[Any]] = {}
    for pair in pairs:
        key, equals, values = pair.partition("=")
        if not equals:
            raise UsageError(f"{show(pair)} must have the form KEY=V1,V2,...")
        params.setdefault(key.strip().replace("-", "_"), []).extend(map(_value, _split(values)))
    return params


def sweep(
    agent: options.AgentArgument,
    params: Annotated[
        list[str],
        typer.Option("--param", metavar="KEY=V1,V2,...", help="An argument of __init__, or a class attribute."),
    ],
    against: options.Against = None,
    game: options.Game = None,
    games: options.Games = None,
    seed: options.Seed = None,
    settings: options.Set = None,
    competition: options.AsIn = None,
    workers: options.Workers = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Try every combination of an agent's parameters in the same hands, and rank them."""
    check_chart_file(plot)
    faults, played, total = FaultLog(), count(1), list[int]()
    with output.agents_print_to_stderr(), playing(suggest_workers=workers is None) as advance:
        target = Target.of(game, settings, competition)
        rules, (own, *rivals) = target.line_up([agent, *lineup.opponents(against)])
        lineup.require_start(own)

        def watch(which: int | None, fixture: Fixture, record: Record) -> None:
            for fault in record.faults:
                faults.add(fixture.positions[fault.seat], record.agents[fault.seat], [fault])
            advance(next(played), total[0])

        field = lineup.opposition(rules, rivals)
        workers = 1 if workers is None else workers
        bench = Bench(rules, field, games, workers, target.turn_seconds, target.time_limits, watch)
        result = play_sweep(bench, own.factory, _params(params), seed, planned=total.append)
    document = {"game": rules.id, **vars(result), "best": result.best, "faults": faults.data()}
    output.report(as_json, document, section_of(result, f"{rules.id}: {rules.score_word}, seed {result.seed}"))
    if plot:
        result.plot(plot)
        output.notice(f"Drew {plot}.")
    faults.tell()
    raise typer.Exit(1 if faults else 0)
