"""Dropping old games' detail."""

from datetime import timedelta

from sqlalchemy import delete, exists, select

from server.course.competitions import get_competition
from server.course.tokens import Caller
from server.store.database import Database
from server.store.models import ACTIVE, Feedback, PackedDeal, Run, StoredGame, now
from server.store.scores import count_games
from server.wire.upkeep import Pruned, PruneRequest


def prune(database: Database, caller: Caller, request: PruneRequest) -> Pruned:
    """Standings and submissions stay, and so does all of a frozen run or a final."""
    prunable = Run.status.not_in(ACTIVE) & ~Run.frozen & ~Run.final
    old = Run.ended_at < now() - timedelta(days=request.older_than_days)
    query = select(Run.id).where(prunable, old, exists().where(StoredGame.run_id == Run.id))
    with database.read() as session:
        if request.competition is not None:
            query = query.where(Run.competition_id == get_competition(session, request.competition).id)
        runs = session.scalars(query).all()
        games = sum(count_games(session, run_id) for run_id in runs)
    if not request.dry_run:
        with database.write() as session:
            caller.log(session, f"pruned {games} games of {len(runs)} runs older than {request.older_than_days:g} days")
        for run_id in runs:
            with database.write() as session:  # one run at a time, so that nobody waits long
                if session.scalar(select(Run.id).where(Run.id == run_id, prunable)):
                    session.execute(delete(Feedback).where(Feedback.run_id == run_id))
                    session.execute(delete(PackedDeal).where(PackedDeal.run_id == run_id))
                    session.execute(delete(StoredGame).where(StoredGame.run_id == run_id))
    return Pruned(runs=len(runs), games=games)
