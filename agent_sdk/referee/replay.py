"""Opening a record, checking it, and feeding one seat's game to an agent again."""

import json
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from agent_sdk.agents.faults import Fault, placed
from agent_sdk.agents.player import Player, Raised
from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.errors import UsageError, describe_invalid
from agent_sdk.core.files import read_text
from agent_sdk.core.game import Plain, adapter
from agent_sdk.core.story import Cell
from agent_sdk.games.registry import kind_named, restore_game
from agent_sdk.referee.record import RECORD_FORMAT, Record, SeatView, seat_view
from agent_sdk.referee.table import Table

_RECORD_BYTES = 200_000_000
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


@contextmanager
def reading(source: str) -> Iterator[None]:
    """Outcomes have no schema but their game's, so damage shows only when the game reads them."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{source} is damaged, or is from a newer version of AdX Arena: {error}") from None
    except _DAMAGE:
        raise UsageError(f"{source} is damaged: its parts don't fit together as a game") from None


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
    kind = kind_named(view.game.kind)
    story = kind.tell(view.outcomes)
    cells = (cell for section in (story.overview, *story.detail) for row in section.rows for cell in row)
    if not (
        0 <= view.seat < view.game.players == len(view.agents) == len(view.scores)
        and all(map(math.isfinite, view.scores))
        and all(isinstance(cell, Cell) for cell in cells)
        and 0 < len(view.actions) == sum(1 for _ in kind.recall(view.outcomes))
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
    with reading(source):
        known = kind_named(record.game.kind).rules_version
    if version > known:
        raise UsageError(newer)
    with reading(source), warnings.catch_warnings():
        warnings.filterwarnings("error", "Pydantic serializer")  # its only sign of a value of the wrong type
        for view in _views(record):
            _check_view(view)
    return record


def load_record(path: Path) -> Record | SeatView:
    text = read_text(path, _RECORD_BYTES)
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is damaged, or is not a record: it isn't whole JSON ({error})") from None
    return parse_record(data, str(path))


def _same(stored: Plain, again: Plain) -> bool:
    """Equal, but for the rounding in which machines may differ."""
    if isinstance(stored, dict) and isinstance(again, dict):
        return stored.keys() == again.keys() and all(_same(stored[key], again[key]) for key in stored)
    if isinstance(stored, list | tuple) and isinstance(again, list | tuple):
        return len(stored) == len(again) and all(map(_same, stored, again))
    if isinstance(stored, float) and isinstance(again, float):
        return math.isclose(stored, again, rel_tol=1e-9, abs_tol=1e-9)
    return bool(stored == again)


def verify(record: Record) -> str | None:
    """Play the stored actions again. Returns how the result differs, if it does."""
    game = restore_game(record.game)
    if game.rules_version != record.game.rules_version:
        raise UsageError(f"the game was played under rules version {record.game.rules_version}, which this one lacks")
    table = Table(game, record.seed)
    for actions in record.actions:
        for seat in table.seated if not table.finished else ():
            if actions[seat] is None:
                table.fault(seat, Fault("invalid", "as recorded"))  # every kind of fault is scored as no action
            else:
                table.answer(seat, actions[seat], None)
    if not table.finished or table.turn != len(record.actions):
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
    player = Player(factory, view.agent_seed)
    for turn, (observation, recorded) in enumerate(zip(kind.recall(view.outcomes), view.actions, strict=True), 1):
        result = player.act(observation)
        if isinstance(result, Raised):
            yield RetriedTurn(turn, None, recorded, placed(result.fault, view.seat, turn), result.error)
            return
        action, fault = player.checked(kind, observation, result)
        yield RetriedTurn(turn, action, recorded, fault and placed(fault, view.seat, turn))
