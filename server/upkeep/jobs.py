"""Doing the queued jobs, one at a time in the whole course, and going on with any that a server left unfinished."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from sqlalchemy import select, update
from sqlalchemy.exc import SQLAlchemyError

from server.course.deletion.delete import delete_rows
from server.course.deletion.erase import erase_rows
from server.course.errors import Unavailable
from server.course.jobs import Attempt, Interrupted, job_info
from server.play.pools.local import Pool
from server.sandbox.errors import PlatformError
from server.schedule.periodic import PeriodicTask
from server.store.database import Database, cause_of, is_outage
from server.store.models import ACTIVE, Archive, Job, now
from server.store.queries import REMOVALS
from server.upkeep.backup_files import BackupFiles
from server.upkeep.prune import prune_runs
from server.wire.upkeep import JobInfo, JobKind, JobReply

logger = logging.getLogger(__name__)

R = TypeVar("R", bound=JobReply)

REPLY_SECONDS = 20.0
"""How long a request waits for its job. It is less than proxies commonly wait."""

_LOOK_EVERY = 1.0


class Jobs:
    def __init__(self, database: Database, pool: Pool, data: Path) -> None:
        self.backups = BackupFiles(database, data)
        self._database, self._pool = database, pool
        self._work: Mapping[JobKind, Callable[[Attempt], str | None]] = {
            "backup": self.backups.write,
            "prune": prune_runs,
            "erase": lambda attempt: self._remove(attempt, erase_rows),
            "delete": lambda attempt: self._remove(attempt, delete_rows),
        }
        self.stopping = threading.Event()
        self._forgotten: set[int] = set()
        self._working = PeriodicTask("jobs", _LOOK_EVERY, self._do_next)
        self._tidying = PeriodicTask("removing copies", _LOOK_EVERY, self._tidy)

    def start(self) -> None:
        self.backups.open()
        self._working.start()
        self._tidying.start()
        self.wake()

    def wake(self) -> None:
        self._working.wake()

    def stop(self) -> None:
        self.stopping.set()
        self._working.stop()
        self._tidying.stop()

    def wait(self, job_id: int) -> JobInfo:
        """The job once it has finished, or as it is when a reply is due. Raises if it failed."""
        deadline, pause = time.monotonic() + REPLY_SECONDS, 0.01
        while True:
            with self._database.read() as session:
                job = job_info(session, job_id)
            if job.status == "failed":
                raise Unavailable(job.failure(), code="job-failed")
            if job.status == "finished" or time.monotonic() > deadline or self.stopping.wait(pause):
                return job
            pause = min(1.5 * pause, 0.25)

    def reply(self, started: R) -> R:
        """Wait a while for the step's job. The reply names it only if it is still going."""
        if started.job is not None:
            started.catch_up(self.wait(started.job))
        return started

    def _next(self) -> int | None:
        with self._database.read() as session:
            waiting = list(session.scalars(select(Job).where(Job.status.in_(ACTIVE)).order_by(Job.id)))
            if self._database.disk_is_full():  # the others may be waiting for the room that a prune makes
                waiting.sort(key=lambda job: job.kind != "prune")
            return next((job.id for job in waiting if job.kind != "backup" or self.backups.is_wanted_here(job)), None)

    def _do_next(self) -> bool:
        if self._next() is None:
            return False
        with self._database.sole_worker("jobs") as held:
            if not held or (job_id := self._next()) is None:
                return False
            with self._database.using_reserve(), self._database.write() as session:
                claim = update(Job).where(Job.id == job_id, Job.status.in_(ACTIVE)).returning(Job)
                job = session.scalar(claim.values(status="running", attempts=Job.attempts + 1))
            try:
                if job is not None:
                    self._do(Attempt(self._database, job, self.stopping.is_set))
            except Interrupted:
                return False
        return True

    def _do(self, attempt: Attempt) -> None:
        job = attempt.job
        try:
            status, note = "finished", self._work[job.kind](attempt)
        except Interrupted:
            raise
        except Exception as error:
            if is_outage(error) and job.kind != "backup":  # a backup that doesn't fit would fill the disk again
                raise
            known = is_outage(error) or isinstance(error, OSError)
            logger.error("job %s failed: %s", job.id, cause_of(error), exc_info=not known)
            status, note = "failed", cause_of(error) if known else "the server's log has the cause"
        with self._database.using_reserve(), attempt.write() as session:
            session.execute(update(Job).where(Job.id == job.id).values(status=status, note=note, ended_at=now()))

    def _remove(self, attempt: Attempt, remove_rows: Callable[[Attempt], None]) -> str | None:
        """Returns what is left, if anything is."""
        remove_rows(attempt)
        left = []
        try:
            self._remove_workers_copies(attempt.job.id)
        except PlatformError as error:
            left.append(f"workers' copies of the code, for now: {error}")
        try:
            left += self._database.scrub_deleted()
        except SQLAlchemyError as error:  # trying again for ever would hold up the prune that makes room
            left.append(f"old bytes in the database's files, which couldn't be rewritten: {cause_of(error)}")
        return "; ".join(left) or None

    def _remove_workers_copies(self, job_id: int) -> None:
        """What this server and its workers hold outside the database."""
        self._database.deletions += 1
        with self._database.read() as session:
            digests = set(session.get_one(Job, job_id).details.get("digests", ()))
            digests -= set(session.scalars(select(Archive.digest)))  # someone else has the same files
        self.backups.remove_before(job_id)
        if digests:
            self._pool.remove_code(digests)
        self._forgotten.add(job_id)

    def _tidy(self) -> None:
        """Another server may have done a removal, or done it while this one was down."""
        self.backups.remove_expired()
        with self._database.read() as session:
            removals = set(session.scalars(select(Job.id).where(REMOVALS)))
        for job_id in removals - self._forgotten:
            self._remove_workers_copies(job_id)
