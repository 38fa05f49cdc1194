"""Dropping old games' detail."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Select, delete, exists, func, select
from sqlalchemy.orm import Session

from agent_sdk.core.text import count
from server.course.auth.tokens import Caller
from server.course.competitions import get_competition, list_competitions
from server.course.jobs import Attempt, queue_job, unfinished_jobs
from server.course.steps import GradeNeutralStep
from server.results.leaderboard import leading_run
from server.store.database import Database
from server.store.models import ACTIVE, Feedback, PackedDeal, Run, StoredGame, now
from server.store.scores import GAME_BYTES, count_games
from server.wire.steps import Preview
from server.wire.upkeep import Pruned, PruneRequest

_PRUNABLE = Run.status.not_in(ACTIVE) & ~Run.frozen & ~Run.final & ~Run.graded
_PAGE = 4096
_PARTS = (
    (Feedback, Feedback.game_id, func.length(Feedback.output)),
    (PackedDeal, PackedDeal.start, func.length(PackedDeal.seats)),
    (StoredGame, StoredGame.number, GAME_BYTES),
)
"""Each table, the order of a run's rows in it, and their size. Games go last: a run that has any is pruned again."""


def _older_than(days: float) -> Select[int]:
    old = Run.ended_at < now() - timedelta(days=days)
    return select(Run.id).where(_PRUNABLE, old, exists().where(StoredGame.run_id == Run.id))


def _drop_games(session: Session, run_id: int, most_bytes: float) -> bool:
    """Delete about that much of a run, from its end. Returns whether it is done."""
    if session.scalar(select(Run.id).where(Run.id == run_id, _PRUNABLE)):
        for table, order, size in _PARTS:
            rows = session.execute(select(order, size).where(table.run_id == run_id).order_by(order.desc())).all()
            for place, length in rows:
                most_bytes -= length + _PAGE
                if most_bytes < 0:
                    session.execute(delete(table).where(table.run_id == run_id, order >= place))
                    return False
            session.execute(delete(table).where(table.run_id == run_id))
    return True


def _prune_run(database: Database, write: Callable[[], AbstractContextManager[Session]], run_id: int) -> None:
    """All that is deleted passes through the journal, so the less room the disk has, the smaller the transactions."""
    done = False
    while not done:
        with database.using_reserve(), write() as session:
            free = database.free_bytes()
            done = _drop_games(session, run_id, math.inf if free is None else free / 4)


def prune_expired(database: Database) -> bool:
    """Prune one run that is past its competition's `keep_days`, if there is one. The leaderboard's run stays."""
    with database.read() as session:
        for each in list_competitions(session):
            if each.options.keep_days is not None:
                shown = leading_run(session, each.id)
                others = (Run.competition_id == each.id) & (Run.id != (shown.id if shown else 0))
                if run_id := session.scalar(_older_than(each.options.keep_days).where(others).limit(1)):
                    break
        else:
            return False
    _prune_run(database, database.write, run_id)
    database.reuse_deleted_games()
    return True


@dataclass(frozen=True)
class Prune(GradeNeutralStep[Pruned]):
    request: PruneRequest

    def _runs(self, session: Session) -> list[int]:
        query = _older_than(self.request.older_than_days)
        if self.request.competition is not None:
            query = query.where(Run.competition_id == get_competition(session, self.request.competition).id)
        return list(session.scalars(query))

    def counted(self, session: Session) -> Pruned:
        runs = self._runs(session)
        return Pruned(runs=len(runs), games=sum(count_games(session, run_id) for run_id in runs))

    def preview(self, session: Session) -> Preview:
        found = self.counted(session)
        notes = [
            f"The records and output of {count(found.games, 'game')} in {count(found.runs, 'run')} go for good.",
            "Standings and submissions stay, and so does all of a final, a frozen run or a graded run.",
        ]
        return Preview(action="Prune old games", notes=notes, irreversible=True)

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Pruned:
        runs, pruned = self._runs(session), self.counted(session)
        job = next((job for job in unfinished_jobs(session, "prune") if set(runs) <= set(job.details["runs"])), None)
        old = f"{count(pruned.runs, 'run')} older than {self.request.older_than_days:g} days"
        action = f"prune {count(pruned.games, 'game')} of {old}"
        pruned.job = (job or queue_job(session, caller, "prune", action, runs=runs)).id
        return pruned


def prune_runs(attempt: Attempt) -> None:
    for run_id in attempt.job.details["runs"]:
        _prune_run(attempt.database, attempt.write, run_id)  # a run at a time, so that nobody waits long
    attempt.database.reuse_deleted_games()
