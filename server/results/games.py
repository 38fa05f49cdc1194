"""Reading stored games, each caller seeing only what it may."""

from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.game import GameSpec
from agent_sdk.referee.record import Record, SeatView, seat_view
from agent_sdk.tournament.standings import told_apart
from server.course.auth.tokens import Caller
from server.course.competitions import game_of
from server.course.errors import Forbidden, NotFound
from server.results.anonymity import sees_rivals, view_for
from server.results.leaderboard import get_run, participant_played_as, run_info, standings_of
from server.store.models import Feedback, Participant, Run, StoredGame, Submission
from server.store.played import SeatScore, unpack_record
from server.wire.runs import GameInfo, RunInfo

_UNTOLD = (None,) * len(SeatScore._fields)


def _seat_at(seats: list[Any], participant: Participant | None) -> int | None:
    return next(
        (
            index
            for index, seat in enumerate(seats)
            if participant and SeatScore(*seat).position == participant.position
        ),
        None,
    )


def own_participant(session: Session, caller: Caller, run: Run) -> Participant | None:
    """The place in a run of the entrant that the caller played for then, or else of the one that they are in now."""
    if caller.staff or run.unranked or run.competition.draft:
        return None
    placed = caller.entrants.get(run.competition.name)
    return participant_played_as(session, run, placed.entrant_id if placed else None, caller.login)


def sees_games_of(session: Session, caller: Caller | None, run: Run, key: str) -> bool:
    """An entrant's games are for itself and staff."""
    participant = own_participant(session, caller, run) if caller else None
    return bool(caller and caller.staff) or (participant is not None and participant.key == key)


def list_games(session: Session, caller: Caller, run_id: int, *, after: int = -1, limit: int = 1000) -> list[GameInfo]:
    """The caller's games of a run by number, or all of them for staff."""
    participant = own_participant(session, caller, get_run(session, run_id))
    return _games(session, caller, run_id, participant, after, limit, everyone=caller.staff)


def worst_games(session: Session, caller: Caller | None, run_id: int, key: str) -> list[GameInfo] | None:
    """All of an entrant's games that are stored whole, the worst first. None for a caller who may not see them."""
    if not sees_games_of(session, caller, get_run(session, run_id), key):
        return None
    participant = session.scalar(select(Participant).where(Participant.run_id == run_id, Participant.key == key))
    return sorted(_games(session, caller, run_id, participant, -1, None), key=lambda game: game.score)


def _games(
    session: Session,
    caller: Caller | None,
    run_id: int,
    participant: Participant | None,
    after: int,
    limit: int | None,
    *,
    everyone: bool = False,
) -> list[GameInfo]:
    query = select(StoredGame.id, StoredGame.number, StoredGame.seats).where(
        StoredGame.run_id == run_id, StoredGame.number > after
    )
    games, rivals = [], sees_rivals(caller, get_run(session, run_id).terms["kind"])
    with session.execute(query.order_by(StoredGame.number).execution_options(yield_per=500)) as stored:
        for game in stored:
            if (seat := _seat_at(game.seats, participant)) is not None or everyone:
                shown = (each if rivals or at == seat else _UNTOLD for at, each in enumerate(game.seats))
                _, scores, faults, _ = zip(*shown, strict=True)
                games.append(GameInfo(id=game.id, number=game.number, seat=seat, scores=scores, faults=faults))
            if len(games) == limit:
                break
    return games


def seat_to_show(session: Session, caller: Caller, game_id: int, seat: int | None) -> int | None:
    """The seat that the caller may see. An entrant gets its own. Staff get the one that they name, or None."""
    game = session.get(StoredGame, game_id)
    if game is None:
        raise NotFound(f"there is no game {game_id}; it may have been pruned")
    if caller.staff:
        if seat is not None and not 0 <= seat < len(game.seats):
            raise NotFound(f"game {game_id} has the seats 0 to {len(game.seats) - 1}")
        return seat
    own = _seat_at(game.seats, own_participant(session, caller, get_run(session, game.run_id)))
    if own is None or seat not in (None, own):
        raise Forbidden(f"you can see only your own seat, in games that you played; game {game_id} is not one")
    return own


def _record(session: Session, game_id: int) -> tuple[Run, Record]:
    game = session.get_one(StoredGame, game_id)
    run = get_run(session, game.run_id)
    terms = run.terms
    spec = GameSpec(terms["kind"], terms["id"], run.rules_version, terms["settings"], run.competition.definition)
    return run, unpack_record(spec, game.record)


def read_view(session: Session, caller: Caller, game_id: int, seat: int) -> SeatView:
    """For a seat that `seat_to_show` gave."""
    run, record = _record(session, game_id)
    return view_for(caller, seat_view(game_of(run.terms, record.game.definition), record, seat))


def read_game(session: Session, caller: Caller, game_id: int, seat: int | None = None) -> Record | SeatView:
    """An entrant gets its own seat's view. Staff get that of the seat that they name, or else the whole record."""
    seat = seat_to_show(session, caller, game_id, seat)
    if seat is not None:
        return read_view(session, caller, game_id, seat)
    caller.as_instructor("read a whole record, which holds the seed, but only the view of a seat")
    return _record(session, game_id)[1]


class GameContext(NamedTuple):
    run: RunInfo
    key: str | None
    """The seat's entrant; None for a spare seat."""
    names: list[str]
    """By seat, told apart. A seat that the view doesn't name stays unnamed."""
    version: Submission | None
    output: str | None
    """None if the game is not among those whose output was kept."""


def game_context(session: Session, game_id: int, view: SeatView) -> GameContext:
    game, feedback = session.get_one(StoredGame, game_id), session.get(Feedback, (game_id, view.seat))
    run = get_run(session, game.run_id)
    positions = [SeatScore(*seat).position for seat in game.seats]
    seated = select(Participant).where(Participant.run_id == run.id, Participant.position.in_(positions))
    by_position = {each.position: each for each in session.scalars(seated)}
    participants = [
        None if score is None else by_position.get(at) for at, score in zip(positions, view.scores, strict=True)
    ]
    shown = {row.id: row.name for row in told_apart(standings_of(session, run))}
    names = [
        shown.get(participant.key, name) if participant else name
        for participant, name in zip(participants, view.agents, strict=True)
    ]
    own = participants[view.seat]
    version = session.get(Submission, own.submission_id) if own and own.submission_id else None
    return GameContext(run_info(run), own.key if own else None, names, version, feedback.output if feedback else None)
