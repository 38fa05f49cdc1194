"""`arena replay`."""

import json
import pdb
import re
import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from agent_sdk.agents.faults import BrokenAgent, Fault
from agent_sdk.agents.inspection import mismatch
from agent_sdk.agents.watchdog import Watchdog
from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.documents.story import Cell, Section, Story
from agent_sdk.core.errors import ArenaError, UsageError
from agent_sdk.core.game_errors import game_code
from agent_sdk.core.plain import Plain
from agent_sdk.core.protocol.binding import Terms
from agent_sdk.core.seeding import seed_globals
from agent_sdk.core.text import count, one_line
from agent_sdk.games.registry import kind_named, restore_game
from agent_sdk.referee.record import Record, SeatView, to_plain
from agent_sdk.referee.replay import parse_record, read_record_file, reading, retry, verify, view_of
from server.cli.terminal import course_game, lineup, options, output, remote
from server.cli.terminal.plots import check_chart_file, save_chart
from server.wire.people import Me

_FAULTS_SHOWN = 5


class Extra(NamedTuple):
    """What an option adds to a replay."""

    ok: bool
    sections: Sequence[Section]
    data: dict[str, Any]


class Spent(NamedTuple):
    """The time used so far, at the end of a turn. Turn 0 is the import."""

    turn: int
    cpu_seconds: float
    wall_seconds: float


def _kind_in(data: Plain) -> str:
    """Empty for a damaged record, which `parse_record` explains."""
    match data:
        case {"game": {"kind": str(kind)}}:
            return kind
    return ""


def _open_record(reference: str, seat: int | None, competition: str | None) -> Record | SeatView:
    if competition is not None:
        with remote.connect(staff=True) as api:
            course_game.require_game(remote.choose_competition(api, competition))
    if not re.fullmatch(r"p?[0-9]+", reference):
        data = read_record_file(reference)
        course_game.open_fetched(_kind_in(data))
        return parse_record(data, reference)
    path = f"/practice-games/{reference[1:]}" if reference.startswith("p") else f"/games/{reference}"
    with remote.connect(staff=True) as api:
        one_seat = {"seat": seat or 0} if api.get(Me, "/me").role == "ta" else {}  # a TA gets no whole record
        data = api.client.call("GET", path, params=one_seat)
        course_game.require_kind(api, _kind_in(data))
    return parse_record(data, f"game {reference}")


def _fault_lines(faults: list[Fault], turn_word: str) -> list[str]:
    lines = [
        f"{turn_word.title()} {each.turn}: {each}\n{each.traceback or ''}".strip() for each in faults[:_FAULTS_SHOWN]
    ]
    if len(faults) > len(lines):
        lines.append(f"... and {len(faults) - len(lines):,} more.")
    return lines


def _story_sections(view: SeatView, story: Story) -> Iterator[Section]:
    rows: list[list[Cell]] = [
        [seat, name + (" (this seat)" if seat == view.seat else ""), score]
        for seat, (name, score) in enumerate(zip(view.agents, view.scores, strict=True))
    ]
    settings = f"Settings: {output.settings_line(view.game.settings)}"
    yield Section(f"{view.game.id}, from seat {view.seat}", ["Seat", "Agent", "Score"], rows, [settings])
    yield story.overview
    yield from story.detail
    if story.warnings:
        yield Section("Warnings", notes=story.warnings)
    if view.faults:
        yield Section("Faults on record", notes=_fault_lines(view.faults, kind_named(view.game.kind).turn_word))


def _verify_record(record: Record | SeatView) -> Extra:
    if isinstance(record, SeatView):
        raise ArenaError(
            "--verify needs a whole record, which only instructors get from the server; this is one seat's view"
        )
    problem = verify(record)
    note = f"Failed: {problem}." if problem else "The stored actions give the stored scores."
    return Extra(not problem, [Section("Verification", notes=[note])], {"verified": not problem})


def _market(record: Record | SeatView, seat: int, plot: Path | None) -> Extra:
    if isinstance(record, SeatView):
        raise ArenaError(
            "--market needs a whole record, and the server shows a student only their own seat, "
            "and a TA one at a time. Save games of your own with `arena simulate AGENT --save DIR`"
        )
    game = restore_game(record.game)
    with game_code(type(game)):
        account = game.market(record.outcomes, record.agents, seat)
        if plot:
            save_chart(partial(game.draw_market, record.outcomes, record.agents, seat), plot)
    return Extra(True, account.sections, account.data)


def _time_lines(late: Fault, spent: list[Spent], word: str) -> list[str]:
    """A laptop doesn't stop an agent where the server did, so it shows the time beside the limit."""
    until = [each for each in spent if each.turn <= late.turn]
    last = until[-1]
    lines = [
        f"On record it ran out of time in {word} {late.turn}: {late.message}.",
        f"Here, with no such limit, it took {last.cpu_seconds:.2f} s of CPU and {last.wall_seconds:.2f} s on the clock "
        f"up to the end of {word} {max(last.turn, 1)}.",
    ]
    if steps := [(after.wall_seconds - before.wall_seconds, after.turn) for before, after in pairwise(until)]:
        seconds, turn = max(steps)
        lines.append(
            f"Its import took {until[0].wall_seconds:.2f} s, and the slowest {word} ({turn}) took {seconds:.2f} s. "
            "The server may be slower than this computer."
        )
    return lines


def _imported_once(named: lineup.NamedAgent, terms: Terms) -> AgentFactory:
    """A second import, as to learn the agent's name, would take time and draw random numbers again."""
    named = named.imported(keep_state=True)
    if named.file and named.agent and not named.fault and not mismatch(named.agent, terms):
        return named.file
    return named.as_contender(terms).factory


def _retry_agent(view: SeatView, reference: str, *, debug: bool) -> Extra:
    word = kind_named(view.game.kind).turn_word
    named = lineup.NamedAgent.find(reference)
    with output.agents_print_to_stderr():
        seed_globals(view.agent_seed)  # before the import, as in a hosted game
        cpu, wall = time.process_time(), time.perf_counter()
        factory = _imported_once(named, view.game)
        turns, spent = [], [Spent(0, time.process_time() - cpu, time.perf_counter() - wall)]
        with Watchdog(lineup.TURN_SECONDS):
            for each in retry(view, factory):
                turns.append(each)
                spent.append(Spent(each.turn, time.process_time() - cpu, time.perf_counter() - wall))
        error = turns[-1].error if turns else None
        if debug and error and not isinstance(error, BrokenAgent):  # which has no frame of the student's
            output.notice(str(turns[-1].fault))
            pdb.post_mortem(error.__traceback__)
    faults = [turn.fault for turn in turns if turn.fault]
    changed = [turn for turn in turns if turn.action != turn.recorded]
    late = next((fault for fault in view.faults if fault.kind == "timeout"), None)
    notes = _fault_lines(faults, word)
    if late:
        notes += _time_lines(late, spent, word)
    if changed and not changed[0].error and not (late and changed[0].turn >= late.turn):  # else that says it all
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
    elif not faults and not late:
        notes.append(f"It acted exactly as on record in every {word}.")
    data: dict[str, Any] = {"actions": [turn.action for turn in turns], "same": not changed, "faults": faults}
    data |= {"cpu_seconds": spent[-1].cpu_seconds, "wall_seconds": spent[-1].wall_seconds}
    return Extra(not faults, [Section(f"{named.title}, in this seat", notes=notes)], {"agent": data})


def replay(
    record: Annotated[str, typer.Argument(metavar="RECORD", help="A record's file, or a game's id on the server.")],
    seat: Annotated[int | None, typer.Option(min=0, help="Whose side to tell, in a whole record.")] = None,
    agent: Annotated[
        str | None,
        typer.Option("--agent", metavar="AGENT", help="Feed the seat's game to this agent, or a version's zip."),
    ] = None,
    debug: Annotated[bool, typer.Option("--pdb", help="With --agent: open the debugger where it raises.")] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Play the stored actions again and check the scores.")
    ] = False,
    plot: options.Plot = None,
    game: options.GameCode = None,
    as_json: options.Json = False,
    market: Annotated[
        bool, typer.Option("--market", help="In a whole record: what all the seats paid or chose.")
    ] = False,
    competition: Annotated[
        str | None, typer.Option(metavar="NAME", help="For a file: check your copy of the game against this one's.")
    ] = None,
) -> None:
    """Tell a game turn by turn, draw it, or run your agent through it again."""
    check_chart_file(plot)
    if debug and agent is None:
        raise typer.BadParameter("it needs --agent", param_hint="--pdb")
    lineup.load_game_code(game)
    opened = _open_record(record, seat, competition)
    view = view_of(opened, seat)
    kind = kind_named(view.game.kind)
    story = view.tell()
    if plot and not market:
        if kind.draw is None:
            raise UsageError(f"{view.game.id} has no chart")
        with reading(record, kind):
            save_chart(view.draw, plot)
    extras = [
        *([_market(opened, view.seat, plot)] if market else []),
        *([_verify_record(opened)] if verify else []),
        *([_retry_agent(view, agent, debug=debug)] if agent else []),
    ]
    document = to_plain(view) | {"warnings": story.warnings}
    for extra in extras:
        document |= extra.data
    output.report(
        as_json, document, *_story_sections(view, story), *(each for extra in extras for each in extra.sections)
    )
    raise typer.Exit(0 if all(extra.ok for extra in extras) else 1)
