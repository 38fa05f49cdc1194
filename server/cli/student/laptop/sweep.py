"""`arena sweep`."""

import ast
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Annotated, Any

import typer

from agent_sdk.agents.loader import AgentFile
from agent_sdk.agents.tuning import tuned
from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.errors import ArenaError, UsageError
from agent_sdk.core.text import show
from agent_sdk.referee.record import Record
from agent_sdk.tournament.bench import Bench
from agent_sdk.tournament.dealing import Fixture
from agent_sdk.tournament.field import Faulting
from agent_sdk.tournament.sweep import play_sweep, section_of
from server.cli.student.laptop.target import Target
from server.cli.terminal import lineup, options, output
from server.cli.terminal.faults import FaultLog
from server.cli.terminal.plots import check_chart_file


def _value(text: str) -> Any:
    """A number, True, False or None as Python reads it; anything else is text."""
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError, TypeError):
        return text


def _params(pairs: list[str]) -> dict[str, list[Any]]:
    params: dict[str, list[Any]] = {}
    for pair in pairs:
        key, equals, values = pair.partition("=")
        if not equals:
            raise UsageError(f"{show(pair)} must have the form KEY=V1,V2,...")
        listed = (text.strip() for text in values.strip().strip("[]").split(","))
        params.setdefault(key.strip().replace("-", "_"), []).extend(map(_value, filter(None, listed)))
    return params


def _with_values(agent: AgentFactory, values: dict[str, Any]) -> AgentFactory:
    if not isinstance(agent, AgentFile):
        return tuned(agent, values)
    tuned(agent.load(), values)  # which refuses a name that it lacks, before any game
    return replace(agent, parameters=values)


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
    workers: options.Workers = -1,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Try every combination of an agent's parameters in the same hands, and rank them."""
    check_chart_file(plot)
    faults, played, total = FaultLog(), count(1), list[int]()
    with output.agents_print_to_stderr(), output.progress("Playing") as advance:
        target = Target.of(game, settings, competition)
        rules, (own, *rivals) = target.line_up([agent, *(against or [])])
        if isinstance(own.factory, Faulting):
            raise ArenaError(f"{own.name} can't start: {own.factory.fault}")

        def watch(which: int | None, fixture: Fixture, record: Record) -> None:
            for fault in record.faults:
                faults.add(fixture.positions[fault.seat], record.agents[fault.seat], [fault])
            advance(next(played), total[0])

        field = lineup.opposition(rules, rivals)
        bench = Bench(rules, field, games, workers, target.turn_seconds, target.time_limits, watch)
        result = play_sweep(bench, partial(_with_values, own.factory), _params(params), seed, planned=total.append)
    document = {"game": rules.id, **vars(result), "best": result.best, "faults": faults.data()}
    output.report(as_json, document, section_of(result, f"{rules.id}: {rules.score_word}, seed {result.seed}"))
    if plot:
        result.plot(plot)
        output.notice(f"Drew {plot}.")
    faults.tell()
    raise typer.Exit(1 if faults else 0)
