"""Reading runs, standings and games."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.game import adapter
from agent_sdk.play.record import Record, SeatView, seat_view
from agent_sdk.play.standings import Standing
from server.course.competitions import game_of, get_competition
from server.course.errors import Forbidden, NotFound
from server.course.tokens import Caller
from server.runs.ledger import unpack_record
from server.sandbox.played import Seat
from server.store.models import Place, Run, RunStatus, StoredGame


class RunInfo(BaseModel):
    id: int
    competition: str
    status: RunStatus
    note: str | None
    slot: datetime | None = Field(description="When the schedule called for it; null if staff did.")
    final: bool
    frozen: bool
    dealing: str
    played: int
    total: int = Field(description="Games in the whole run; 0 until it starts.")
    started_at: datetime | None
    ended_at: datetime | None


class RunDetail(RunInfo):
    standings: list[Standing] = Field(description="Empty unless the run has finished.")


class Leaderboard(BaseModel):
    competition: str
    run: RunInfo | None = Field(description="The latest finished run, or the frozen one; null before the first.")
    standings: list[Standing]


class GameInfo(BaseModel):
    id: int
    number: int
    seat: int | None = Field(description="The caller's; null for staff.")
    scores: list[float]
    faults: list[int]


def _fields(run: Run) -> dict[str, Any]:
    return {name: getattr(run, name) for name in RunInfo.model_fields} | {"competition": run.competition.name}


def run_info(run: Run) -> RunInfo:
    return RunInfo(**_fields(run))


def get_run(session: Session, run_id: int) -> Run:
    run = session.get(Run, run_id)
    if run is None:
        raise NotFound(f"there is no run {run_id}")
    return run


def standings_of(session: Session, run: Run | None) -> list[Standing]:
    if run is None or run.status != "finished":
        return []
    columns = (Place.rank, Place.mean, Place.lead, Place.margin, Place.games, Place.faults, Place.too_close)
    query = select(Place.key, Place.name, Place.bot, *columns).where(Place.run_id == run.id)
    rows: Iterable[Any] = session.execute(query.order_by(Place.rank, Place.position))
    return [Standing(*row) for row in rows]


def run_detail(session: Session, run_id: int) -> RunDetail:
    run = get_run(session, run_id)
    return RunDetail(**_fields(run), standings=standings_of(session, run))


def leading_run(session: Session, competition_id: int) -> Run | None:
    """The run that the leaderboard shows."""
    query = select(Run).where(Run.competition_id == competition_id, Run.status == "finished")
    return session.scalar(query.order_by(Run.frozen.desc(), Run.id.desc()).limit(1))


def leaderboard(session: Session, name: str) -> Leaderboard:
    competition = get_competition(session, name)
    run = leading_run(session, competition.id)
    return Leaderboard(competition=name, run=run and run_info(run), standings=standings_of(session, run))


def list_runs(session: Session, name: str, *, before: int | None = None, limit: int = 50) -> list[RunInfo]:
    competition = get_competition(session, name)
    query = select(Run).where(Run.competition_id == competition.id).order_by(Run.id.desc()).limit(limit)
    return [run_info(run) for run in session.scalars(query if before is None else query.where(Run.id < before))]


def place_of(session: Session, run_id: int, entrant_id: int | None) -> Place | None:
    if entrant_id is None:
        return None
    return session.scalar(select(Place).where(Place.run_id == run_id, Place.entrant_id == entrant_id))


def _seat_at(game: StoredGame, place: Place | None) -> int | None:
    seats = (Seat(*seat) for seat in game.seats)
    return next((index for index, seat in enumerate(seats) if place and seat.position == place.position), None)


def list_games(session: Session, caller: Caller, run_id: int, *, after: int = -1, limit: int = 1000) -> list[GameInfo]:
    """The caller's games of a run by number, or all of them for staff."""
    place = place_of(session, get_run(session, run_id).id, caller.entrant_id)
    query = select(StoredGame).where(StoredGame.run_id == run_id, StoredGame.number > after)
    games = []
    with session.scalars(query.order_by(StoredGame.number).execution_options(yield_per=500)) as stored:
        for game in stored:
            if (seat := _seat_at(game, place)) is not None or caller.staff:
                _, scores, faults, _ = zip(*game.seats, strict=True)
                games.append(GameInfo(id=game.id, number=game.number, seat=seat, scores=scores, faults=faults))
            if len(games) == limit:
                break
    return games


def read_game(session: Session, caller: Caller, game_id: int, seat: int | None = None) -> Record | SeatView:
    """An entrant gets its own seat's view. Staff get the whole record, or the view of the seat that they name."""
    game = session.get(StoredGame, game_id)
    if game is None:
        raise NotFound(f"there is no game {game_id}; it may have been pruned")
    if not caller.staff:
        own = _seat_at(game, place_of(session, game.run_id, caller.entrant_id))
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
