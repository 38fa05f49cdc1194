"""Which of a run's games are stored whole, which are packed, and whose faults and output are kept."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from server.store.models import Feedback, StoredGame
from server.store.played import PlayedGame, SeatScore
from server.store.scores import WORST_GAMES, pack_deal

FEEDBACK_GAMES = 5
"""For each entrant and run, this many games with a fault are kept as feedback, and as many with output alone."""

Kept = Counter[tuple[int, bool]]
"""How much feedback there is, by position and by whether it has a fault."""


def feedback_kept(session: Session, run_id: int) -> Kept:
    rows = session.execute(select(Feedback.position, Feedback.fault.is_not(None)).where(Feedback.run_id == run_id))
    return Counter((position, bool(faulted)) for position, faulted in rows)


def _row(run_id: int, played: PlayedGame) -> StoredGame:
    return StoredGame(run_id=run_id, number=played.number, seats=played.seats, record=played.record)


def _feedback(played: PlayedGame, kept: Kept, *, faults_only: bool = False) -> list[Feedback]:
    found = []
    for seat, (fault, output) in played.feedback.items():
        position = played.seats[seat].position
        if (fault or not faults_only) and kept[position, fault is not None] < FEEDBACK_GAMES:
            kept[position, fault is not None] += 1
            found.append(Feedback(seat=seat, position=position, fault=fault and asdict(fault), output=output))
    return found


def _store(session: Session, run_id: int, games: Sequence[tuple[PlayedGame, list[Feedback]]]) -> None:
    rows = [_row(run_id, played) for played, _ in games]
    session.add_all(rows)
    session.flush()
    for row, (_, feedback) in zip(rows, games, strict=True):
        for each in feedback:
            each.game_id, each.run_id = row.id, run_id
        session.add_all(feedback)


def store_whole(session: Session, run_id: int, games: Sequence[PlayedGame], kept: Kept) -> None:
    _store(session, run_id, [(played, _feedback(played, kept)) for played in games])


def _worst(games: Iterable[tuple[int, Sequence[SeatScore]]]) -> set[int]:
    scores = defaultdict(list)
    for number, seats in games:
        for position, score, *_ in seats:
            scores[position].append((score, number))
    return {number for own in scores.values() for _, number in sorted(own)[:WORST_GAMES]}


def store_packed(session: Session, run_id: int, deals: Sequence[Sequence[PlayedGame]], kept: Kept, first: int) -> None:
    """Keep all the scores, and the records of faulted and worst games. `first` is the run's first packed game."""
    session.add_all(pack_deal(run_id, deal) for deal in deals)
    games = [played for deal in deals for played in deal]
    later = (StoredGame.run_id == run_id) & (StoredGame.number >= first)
    rows = session.execute(select(StoredGame.number, StoredGame.seats).where(later))
    earlier = {row.number: row.seats for row in rows}
    worst = _worst([*earlier.items(), *((played.number, played.seats) for played in games)])
    if displaced := earlier.keys() - worst:
        explained = select(Feedback.game_id).where(Feedback.run_id == run_id)
        session.execute(
            delete(StoredGame).where(later, StoredGame.number.in_(displaced), StoredGame.id.not_in(explained))
        )
    told = [(played, _feedback(played, kept, faults_only=True)) for played in games]
    _store(session, run_id, [(played, feedback) for played, feedback in told if feedback or played.number in worst])
