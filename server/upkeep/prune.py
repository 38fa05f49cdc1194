"""Dropping old games' detail."""

from datetime import timedelta

from sqlalchemy import Select, delete, exists, select

from server.course.competitions import get_competition, list_competitions
from server.course.tokens import Caller
from server.results.leaderboard import leading_run
from server.store.database import Database
from server.store.models import ACTIVE, Feedback, PackedDeal, Run, StoredGame, now
from server.store.scores import count_games
from server.wire.upkeep import Pruned, PruneRequest

_PRUNABLE = Run.status.not_in(ACTIVE) & ~Run.frozen & ~Run.final


def _older_than(days: float) -> Select[int]:
    old = Run.ended_at < now() - timedelta(days=days)
    return select(Run.id).where(_PRUNABLE, old, exists().where(StoredGame.run_id == Run.id))


def _drop_games(database: Database, run_id: int) -> None:
    """One run at a time, so that nobody waits long."""
    with database.write() as session:
        if session.scalar(select(Run.id).where(Run.id == run_id, _PRUNABLE)):
            for table in (Feedback, PackedDeal, StoredGame):
                session.execute(delete(table).where(table.run_id == run_id))


def prune_expired(database: Database) -> bool:
    """Prune one run that is past its competition's `keep_days`, if there is one. The leaderboard's run stays."""
    with database.read() as session:
        for each in list_competitions(session):
            if each.keep_days is not None:
                shown = leading_run(session, each.id)
                others = (Run.competition_id == each.id) & (Run.id != (shown.id if shown else 0))
                if run_id := session.scalar(_older_than(each.keep_days).where(others).limit(1)):
                    break
        else:
            return False
    _drop_games(database, run_id)
    return True


def prune(database: Database, caller: Caller, request: PruneRequest) -> Pruned:
    """Standings and submissions stay, and so does all of a frozen run or a final."""
    query = _older_than(request.older_than_days)
    with database.read() as session:
        if request.competition is not None:
            query = query.where(Run.competition_id == get_competition(session, request.competition).id)
        runs = session.scalars(query).all()
        games = sum(count_games(session, run_id) for run_id in runs)
    if not request.dry_run:
        with database.write() as session:
            caller.log(session, f"pruned {games} games of {len(runs)} runs older than {request.older_than_days:g} days")
        for run_id in runs:
            _drop_games(database, run_id)
    return Pruned(runs=len(runs), games=games)
