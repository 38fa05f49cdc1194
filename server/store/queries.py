"""Conditions and look-ups that several queries share."""

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from server.store.models import Job, Participant, Run

REMOVALS = Job.kind.in_(("erase", "delete")) & (Job.status == "finished")
"""The jobs after which copies and caches may hold what is gone."""


def finished_in(competition_id: int) -> ColumnElement[bool]:
    """The runs of a competition whose standings count."""
    return (Run.competition_id == competition_id) & (Run.status == "finished") & ~Run.unranked


def latest_run(session: Session, competition_id: int) -> Run | None:
    """The run that a leaderboard shows while it isn't frozen."""
    return session.scalar(select(Run).where(finished_in(competition_id), ~Run.aside).order_by(Run.id.desc()).limit(1))


def participants_of(session: Session, run_id: int) -> list[Participant]:
    """A run's field, by position."""
    return list(session.scalars(select(Participant).where(Participant.run_id == run_id).order_by(Participant.position)))


def frozen_run(session: Session, competition_id: int) -> Run | None:
    return session.scalar(select(Run).where(finished_in(competition_id), Run.frozen))


def graded_run(session: Session, competition_id: int) -> Run | None:
    return session.scalar(select(Run).where(Run.competition_id == competition_id, Run.graded))


def newest_final(session: Session, competition_id: int) -> Run | None:
    return session.scalar(select(Run).where(finished_in(competition_id), Run.final).order_by(Run.id.desc()).limit(1))


def original_run(session: Session, run: Run) -> Run:
    """The run whose versions it plays, which is itself unless it is a rerun."""
    while run.rerun_of:
        run = session.get_one(Run, run.rerun_of)
    return run
