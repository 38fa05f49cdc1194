"""Opening a record, checking it, and feeding one seat's game to an agent again."""

import json
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agent_sdk.agents.faults import Fault, placed
from agent_sdk.agents.player import Move, Player
from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.documents.files import read_text
from agent_sdk.core.documents.seat_history import is_shown
from agent_sdk.core.documents.story import Cell
from agent_sdk.core.errors import GameError, InvalidAction, UnknownGame, UsageError, describe_invalid
from agent_sdk.core.game import Game
from agent_sdk.core.plain import Plain, adapter
from agent_sdk.core.protocol.actions import ActionChecker
from agent_sdk.core.seeding import Seed
from agent_sdk.core.settings import as_played
from agent_sdk.games.registry import BUILT_IN, kind_named, restore_game
from agent_sdk.referee.record import RECORD_FORMAT, Record, SeatView, seat_view
from agent_sdk.referee.table import Table

_RECORD_BYTES = 200_000_000
_RECORDED = Fault("invalid", "as recorded")
_DAMAGE = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, UserWarning)


def view_of(record: Record | SeatView, seat: int | None = None) -> SeatView:
    if isinstance(record, SeatView):
        if seat not in (None, record.seat):
            raise UsageError(f"this record holds only seat {record.seat}")
        return record
    seat = (record.own_seat or 0) if seat is None else seat
    if not 0 <= seat < len(record.scores):
        raise UsageError(f"this game has the seats 0 to {len(record.scores) - 1}")
    return seat_view(restore_game(record.game), record, seat)


def _other_code(source: str) -> str:
    return f"{source} was played with other code than your copy of its game; run `arena get NAME`"


@contextmanager
def reading(source: str, kind: type[Game]) -> Iterator[None]:
    """Where an outside game's code fails on a record of the right shape, that is the game's error and no damage."""
    damaged = UsageError(f"{source} is damaged: its parts don't fit together as a game")
    try:
        yield
    except UsageError as error:
        if kind not in BUILT_IN:
            raise UsageError(f"{_other_code(source)}. Or else it is damaged: {error}") from None
        raise UsageError(f"{source} is damaged, or is from a newer version of AdX Arena: {error}") from None
    except GameError:
        if kind not in BUILT_IN:
            raise
        raise damaged from None
    except _DAMAGE:
        raise damaged from None


def _views(record: Record | SeatView) -> list[SeatView]:
    if isinstance(record, SeatView):
        return [record]
    game = restore_game(record.game)
    by_seat = [record.agent_seeds, *record.actions]
    if any(len(each) != game.players for each in by_seat) or not 0 <= (record.own_seat or 0) < game.players:
        raise ValueError
    return [seat_view(game, record, seat) for seat in range(game.players)]


def _check_view(view: SeatView) -> None:
    """Read it once, as a replay will."""
    observations = view.recall()
    story = view.tell()
    cells = (cell for section in (story.overview, *story.detail) for row in section.rows for cell in row)
    if not (
        0 <= view.seat < view.game.players == len(view.agents) == len(view.scores)
        and view.scores[view.seat] is not None
        and all(score is None or math.isfinite(score) for score in view.scores)
        and all(isinstance(cell, Cell) for cell in cells)
        and 0 < len(view.actions) == len(observations)
    ):
        raise ValueError


def parse_record(data: Plain, source: str) -> Record | SeatView:
    newer = f"{source} is from a newer version of AdX Arena; upgrade to read it"
    if not isinstance(data, dict) or type(data.get("format")) is not int:
        raise UsageError(f"{source} is damaged, or is not a record: it names no format")
    if data["format"] > RECORD_FORMAT:
        raise UsageError(newer)
    try:
        record: Record | SeatView = adapter(SeatView if "agent_seed" in data else Record).validate_python(data)
    except ValidationError as error:
        raise UsageError(f"{source} is damaged: {describe_invalid(error.errors())}") from None
    version = record.game.rules_version if isinstance(record, Record) else record.rules_version
    try:
        kind = kind_named(record.game.kind)
    except UnknownGame as error:
        raise UnknownGame(f"{source} can't be read: {error}") from None
    if version > kind.rules_version:
        raise UsageError(newer if kind in BUILT_IN else _other_code(source))
    played: Any = replace(record.game, settings=as_played(kind.Settings, record.game.settings))
    record = replace(record, game=played)
    with reading(source, kind), warnings.catch_warnings():
        warnings.filterwarnings("error", "Pydantic serializer")  # its only sign of a value of the wrong type
        for view in _views(record):
            _check_view(view)
    return record


def read_record_file(path: str | PathLike[str]) -> Plain:
    text = read_text(Path(path), _RECORD_BYTES)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is damaged, or is not a record: it isn't whole JSON ({error})") from None


def load_record(path: str | PathLike[str]) -> Record | SeatView:
    """A saved game: a whole record, or from a course's server one seat's view. Both have `scores` and `rows()`."""
    return parse_record(read_record_file(path), str(path))


def _same(stored: Plain, again: Plain) -> bool:
    """Equal, but for the rounding in which machines may differ."""
    if isinstance(stored, dict) and isinstance(again, dict):
        return stored.keys() == again.keys() and all(_same(stored[key], again[key]) for key in stored)
    if isinstance(stored, list | tuple) and isinstance(again, list | tuple):
        return len(stored) == len(again) and all(map(_same, stored, again))
    if isinstance(stored, float) and isinstance(again, float):
        return math.isclose(stored, again, rel_tol=1e-9, abs_tol=1e-9)
    return bool(stored == again)


def recorded_turn(table: Table, actions: Sequence[Sequence[Plain]]) -> dict[int, Move]:
    """The replies that stored actions give for the table's turn. Every kind of fault is scored as no action."""
    row = actions[table.turn - 1]
    return {seat: Move(row[seat], _RECORDED if row[seat] is None else None) for seat in table.to_move}


def play_again(game: Game, seed: Seed, actions: Sequence[Sequence[Plain]]) -> Table:
    table = Table(game, seed)
    while table.to_move and table.turn <= len(actions):
        table.play(recorded_turn(table, actions))
    return table


def verify(record: Record) -> str | None:
    """Play the stored actions again. Returns how the result differs, if it does."""
    game = restore_game(record.game)
    if game.rules_version != record.game.rules_version:
        raise UsageError(f"the game was played under rules version {record.game.rules_version}, which this one lacks")
    table = play_again(game, record.seed, record.actions)
    if table.to_move or table.turn != len(record.actions):
        return "the stored actions don't make a whole game"
    replayed = table.record([], [])
    cause = "either the record was changed, or this version of numpy draws other random numbers"
    for seat, (stored, again) in enumerate(zip(record.scores, replayed.scores, strict=True)):
        if not _same(stored, again):
            return f"seat {seat} has the score {stored:,.4f} on record, but its actions give {again:,.4f}; {cause}"
    if not _same(record.outcomes, replayed.outcomes):
        return f"the scores agree, but the stored actions give other outcomes than those on record; {cause}"
    return None


@dataclass(frozen=True)
class RetriedTurn:
    turn: int
    action: Plain
    recorded: Plain
    fault: Fault | None = None
    error: BaseException | None = None


def retry(view: SeatView, factory: AgentFactory) -> Iterator[RetriedTurn]:
    """Hand an agent the seat's seed and observations. These stay as recorded, whatever it does now."""
    kind = kind_named(view.game.kind)
    player = Player(kind, factory, view.agent_seed, view.game.settings)
    checker = ActionChecker(kind, view.game.settings)
    for turn, (observation, recorded) in enumerate(zip(view.recall(), view.actions, strict=True), 1):
        if observation is not None:
            action, fault, error = player.answer(kind.dump_observation(observation))
            if recorded is not None and action != recorded:  # an older record may hold more than is kept today
                with suppress(InvalidAction):
                    recorded = checker.check_again(observation, recorded)
            yield RetriedTurn(turn, action, recorded, fault and placed(fault, view.seat, turn), error)
            if error:
                return
    if is_shown(view.outcomes):
        player.finish(kind.load_observation(view.outcomes["last"]))
