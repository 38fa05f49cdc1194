"""`arena replay`."""

import json
import pdb
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from agent_sdk.agents.faults import BrokenAgent, Fault
from agent_sdk.agents.watchdog import Watchdog
from agent_sdk.core.errors import ArenaError, UsageError
from agent_sdk.core.seeding import seed_globals
from agent_sdk.core.story import Cell, Section, Story
from agent_sdk.core.text import count, one_line
from agent_sdk.games.registry import kind_named
from agent_sdk.referee.record import Record, SeatView, to_plain
from agent_sdk.referee.replay import load_record, parse_record, reading, retry, verify, view_of
from server.cli.terminal import lineup, options, output, remote
from server.cli.terminal.plots import check_chart_file, save_chart

_FAULTS_SHOWN = 5


class Extra(NamedTuple):
    """What an option adds to a replay."""

    ok: bool
    section: Section
    data: dict[str, Any]


def _open_record(reference: str) -> Record | SeatView:
    if not reference.isdecimal():
        return load_record(Path(reference))
    with remote.connect(staff=True) as course:
        return parse_record(course.client.get(f"/games/{reference}"), f"game {reference}")


def _fault_lines(faults: list[Fault], turn_word: str) -> list[str]:
    lines = [
        f"{turn_word.title()} {each.turn}: {each}\n{each.traceback or ''}".strip() for each in faults[:_FAULTS_SHOWN]
    ]
    return lines + ([f"... and {len(faults) - len(lines):,} more."] if len(faults) > len(lines) else [])


def _story_sections(view: SeatView, story: Story) -> Iterator[Section]:
    rows: list[list[Cell]] = [
        [seat, name + (" (this seat)" if seat == view.seat else ""), score]
        for seat, (name, score) in enumerate(zip(view.agents, view.scores, strict=True))
    ]
    yield Section(f"{view.game.id}, from seat {view.seat}", ["Seat", "Agent", "Score"], rows)
    yield story.overview
    yield from story.detail
    if story.warnings:
        yield Section("Warnings", notes=story.warnings)
    if view.faults:
        yield Section("Faults on record", notes=_fault_lines(view.faults, kind_named(view.game.kind).turn_word))


def _verify_record(record: Record | SeatView) -> Extra:
    if isinstance(record, SeatView):
        raise ArenaError("--verify needs a whole record, which only staff get from the server; this is one seat's view")
    problem = verify(record)
    note = f"Failed: {problem}." if problem else "The stored actions give the stored scores."
    return Extra(not problem, Section("Verification", notes=[note]), {"verified": not problem})


def _retry_agent(view: SeatView, reference: str, *, debug: bool) -> Extra:
    word = kind_named(view.game.kind).turn_word
    with output.agents_print_to_stderr():
        seed_globals(view.agent_seed)  # before the import, as in a hosted game
        factory = lineup.NamedAgent.load(reference).as_contender(view.game).factory
        with Watchdog(lineup.TURN_SECONDS):
            turns = list(retry(view, factory))
        error = turns[-1].error if turns else None
        if debug and error and not isinstance(error, BrokenAgent):  # which has no frame of the student's
            output.notice(str(turns[-1].fault))
            pdb.post_mortem(error.__traceback__)
    faults = [turn.fault for turn in turns if turn.fault]
    changed = [turn for turn in turns if turn.action != turn.recorded]
    notes = _fault_lines(faults, word)
    if changed and not changed[0].error:  # else the traceback says it all
        first = changed[0]
        notes += [
            f"It acted otherwise than on record in {count(len(changed), word)}, first in {word} {first.turn}:",
            f"  on record: {one_line(json.dumps(first.recorded), 600)}",
            f"  now:       {one_line(json.dumps(first.action), 600)}",
        ]
        if not faults and any(fault.turn == first.turn for fault in view.faults):
            notes.append(f"The fault on record in {word} {first.turn} did not happen this time.")
        elif not faults:
            notes.append("If the code is the same, look for chance that doesn't come from self.rng.")
    elif not faults:
        notes.append(f"It acted exactly as on record in every {word}.")
    data = {"actions": [turn.action for turn in turns], "same": not changed, "faults": faults}
    return Extra(not faults, Section(f"{reference}, in this seat", notes=notes), {"agent": data})


def replay(
    record: Annotated[str, typer.Argument(metavar="RECORD", help="A record's file, or a game's id on the server.")],
    seat: Annotated[int | None, typer.Option(min=0, help="Whose side to tell, in a whole record.")] = None,
    agent: Annotated[
        str | None, typer.Option("--agent", metavar="AGENT", help="Feed the seat's game to this agent, in process.")
    ] = None,
    debug: Annotated[bool, typer.Option("--pdb", help="With --agent: open the debugger where it raises.")] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Play the stored actions again and check the scores.")
    ] = False,
    plot: options.Plot = None,
    game: options.GameCode = None,
    as_json: options.Json = False,
) -> None:
    """Tell a game turn by turn, draw it, or run your agent through it again."""
    check_chart_file(plot)
    if debug and agent is None:
        raise typer.BadParameter("it needs --agent", param_hint="--pdb")
    lineup.load_game_code(game)
    opened = _open_record(record)
    view = view_of(opened, seat)
    kind = kind_named(view.game.kind)
    story = view.tell()
    if plot and not kind.writes("draw"):
        raise UsageError(f"{view.game.id} has no chart")
    if plot:
        with reading(record, kind):
            save_chart(view.draw, plot)
    extras = [
        *([_verify_record(opened)] if verify else []),
        *([_retry_agent(view, agent, debug=debug)] if agent else []),
    ]
    document = to_plain(view) | {"warnings": story.warnings}
    for extra in extras:
        document |= extra.data
    output.report(as_json, document, *_story_sections(view, story), *(extra.section for extra in extras))
    raise typer.Exit(0 if all(extra.ok for extra in extras) else 1)
