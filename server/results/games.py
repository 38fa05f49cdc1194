"""Reading stored games, each caller seeing only what it may."""

from typing import Any
import json
import zlib
from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import ArenaError
from agent_sdk.core.plain import Plain, adapter
from agent_sdk.referee.record import Record, SeatView, seat_view
from server.course.competitions import game_of
from server.course.errors import Forbidden, NotFound
from server.course.tokens import Caller
from server.results.leaderboard import get_run, place_of, run_info
from server.store.models import Feedback, Place, Run, StoredGame
from server.store.played import Seat
from server.wire.runs import GameInfo, RunInfo


def _seat_at(seats: list[Any], place: Place | None) -> int | None:
    return next((index for index, seat in enumerate(seats) if place and Seat(*seat).position == place.position), None)


def own_place(session: Session, caller: Caller, run: Run) -> Place | None:
    """That of the entrant which the caller played for then, or else of the one that they are in now."""
    place = place_of(session, run.id, caller.within(run.competition.name).entrant_id)
    if caller.staff or (place and caller.login in place.logins):
        return place
    places = session.scalars(select(Place).where(Place.run_id == run.id))
    return next((each for each in places if caller.login in each.logins), place)


def list_games(session: Session, caller: Caller, run_id: int, *, after: int = -1, limit: int = 1000) -> list[GameInfo]:
    """The caller's games of a run by number, or all of them for staff."""
    place = own_place(session, caller, get_run(session, run_id))
    return _games(session, run_id, place, after, limit, everyone=caller.staff)


def worst_games(session: Session, run_id: int, key: str) -> list[GameInfo]:
    """All of an entrant's games that are stored whole, the worst first."""
    place = session.scalar(select(Place).where(Place.run_id == run_id, Place.key == key))
    return sorted(_games(session, run_id, place, -1, None), key=lambda game: game.score)


def _games(
    session: Session, run_id: int, place: Place | None, after: int, limit: int | None, *, everyone: bool = False
) -> list[GameInfo]:
    query = select(StoredGame.id, StoredGame.number, StoredGame.seats).where(StoredGame.run_id == run_id, StoredGame.number > after)
    games = []
    with session.execute(query.order_by(StoredGame.number).execution_options(yield_per=500)) as stored:
        for game in stored:
            if (seat := _seat_at(game.seats, place)) is not None or everyone:
                _, scores, faults, _ = zip(*game.seats, strict=True)
                games.append(GameInfo(id=game.id, number=game.number, seat=seat, scores=scores, faults=faults))
            if len(games) == limit:
                break
    return games


def unpack_record(run: Run, packed: bytes) -> Plain:
    terms = run.terms
    with suppress(ArenaError):  # staff can still read the record of a game that is gone
        terms = terms | {"settings": game_of(terms, run.competition.definition).spec.settings}
    spec = {"kind": terms["kind"], "id": terms["id"], "rules_version": run.rules_version, "settings": terms["settings"]}
    return {"game": spec | {"definition": run.competition.definition}, **json.loads(zlib.decompress(packed))}


def read_game(session: Session, caller: Caller, game_id: int, seat: int | None = None) -> Record | SeatView:
    """An entrant gets its own seat's view. Staff get the whole record, or the view of the seat that they name."""
    game = session.get(StoredGame, game_id)
    if game is None:
        raise NotFound(f"there is no game {game_id}; it may have been pruned")
    if not caller.staff:
        own = _seat_at(game.seats, own_place(session, caller, get_run(session, game.run_id)))
        if own is None or seat not in (None, own):
            raise Forbidden(f"you can see only your own seat, in games that you played; game {game_id} is not one")
        seat = own
    run = get_run(session, game.run_id)
    record: Record = adapter(Record).validate_python(unpack_record(run, game.record))
    if seat is None:
        return record
    if not 0 <= seat < len(record.scores):
        raise NotFound(f"game {game_id} has the seats 0 to {len(record.scores) - 1}")
    return seat_view(game_of(run.terms, record.game.definition), record, seat)


def game_context(session: Session, game_id: int, seat: int) -> tuple[RunInfo, str]:
    """A game's run, and what was kept of a seat's output. For callers whom `read_game` has let in."""
    feedback = session.get(Feedback, (game_id, seat))
    return run_info(get_run(session, session.get_one(StoredGame, game_id).run_id)), feedback.output if feedback else ""
