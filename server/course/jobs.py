"""Jobs: the staff steps that go on after their request. `server/upkeep/jobs.py` does the work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from server.course.auth.tokens import Caller
from server.course.errors import NotFound
from server.store.database import Database
from server.store.models import ACTIVE, Job
from server.wire.upkeep import JobInfo, JobKind


class Interrupted(Exception):
    """The server is stopping, or another one has taken the job up."""


@dataclass(frozen=True)
class Attempt:
    """One server's go at a job. It may be cut short anywhere, so every part of a job must be safe to repeat."""

    database: Database
    job: Job
    stopping: Callable[[], bool]

    def check(self) -> None:
        if self.stopping():
            raise Interrupted

    @contextmanager
    def write(self, *, routine: bool = False) -> Iterator[Session]:
        """A transaction, unless a later attempt has begun."""
        self.check()
        with self.database.write(routine=routine) as session:
            latest = update(Job).where(Job.id == self.job.id, Job.attempts == self.job.attempts)
            if session.scalar(latest.values(status="running").returning(Job.id)) is None:
                raise Interrupted
            yield session


def unfinished_jobs(session: Session, kind: JobKind) -> list[Job]:
    return list(session.scalars(select(Job).where(Job.kind == kind, Job.status.in_(ACTIVE)).order_by(Job.id)))


def queue_job(session: Session, caller: Caller, kind: JobKind, action: str, **details: Any) -> Job:
    """`action` goes into the staff log too. Neither it nor `details` may name a student."""
    job = Job(kind=kind, login=caller.login, action=action, details=details)
    session.add(job)
    session.flush()
    caller.log(session, f"started job {job.id}: {action}")
    return job


def list_jobs(session: Session, limit: int) -> list[JobInfo]:
    """Newest first."""
    rows = session.scalars(select(Job).order_by(Job.id.desc()).limit(limit))
    return [JobInfo.model_validate(row, from_attributes=True) for row in rows]


def job_info(session: Session, job_id: int) -> JobInfo:
    if (job := session.get(Job, job_id)) is None:
        raise NotFound(f"there is no job {job_id}")
    return JobInfo.model_validate(job, from_attributes=True)
