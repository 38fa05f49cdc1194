"""The backups that a server makes for staff, from the request until they are downloaded."""

import secrets
import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import update
from sqlalchemy.orm import Session

from server.course.auth.tokens import Caller
from server.course.errors import NotFound
from server.course.jobs import Attempt, queue_job, unfinished_jobs
from server.course.steps import GradeNeutralStep
from server.store.database import Database
from server.store.models import Job, now
from server.upkeep.backup import write_backup
from server.upkeep.scratch import remove_abandoned, scratch_folder
from server.wire.steps import Preview

_KEPT = timedelta(days=1)
_KEPT_AFTER_DOWNLOAD = 3.0  # seconds, in which anyone who joined the job opens the file


@dataclass(frozen=True)
class TakeBackup(GradeNeutralStep[int]):
    """Queue a backup. The step's result is the job's id."""

    folder: str
    """Servers share no disk, so the one with this data folder must make the file."""

    def preview(self, session: Session) -> Preview:
        return Preview(action="Take a backup")

    def apply(self, session: Session, caller: Caller, preview: Preview) -> int:
        for job in unfinished_jobs(session, "backup"):
            # A backup that has begun isn't joined, since it would lack the changes made after it began.
            if job.status == "queued" and job.details["folder"] == self.folder:
                caller.log(session, f"joined job {job.id}: {job.action}")
                return job.id
        return queue_job(session, caller, "backup", "take a backup", folder=self.folder).id


class BackupFiles:
    def __init__(self, database: Database, data: Path) -> None:
        self._database, self._data = database, data
        self._folder = data / "downloads"
        self._name = ""
        self._downloaded: dict[Path, float] = {}

    def open(self) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        file = self._folder / "id"
        if not file.exists():
            file.write_text(secrets.token_hex(8), encoding="ascii")
        self._name = file.read_text(encoding="ascii")
        remove_abandoned(self._data)

    def step(self) -> TakeBackup:
        return TakeBackup(self._name)

    def is_wanted_here(self, job: Job) -> bool:
        return bool(job.details["folder"] == self._name)

    def _path(self, job_id: int) -> Path:
        return self._folder / f"backup-{job_id}.db"

    def write(self, attempt: Attempt) -> None:
        with scratch_folder(self._data) as folder:
            write_backup(self._database, folder / "backup.db", attempt.check)
            (folder / "backup.db").replace(self._path(attempt.job.id))

    def read(self, job_id: int) -> BinaryIO:
        try:
            return self._path(job_id).open("rb")
        except FileNotFoundError:
            raise NotFound(
                f"this server has no file of job {job_id}. A backup is kept by the server that made it, until it is "
                "downloaded, a day has passed, or something is erased or deleted; take a new one"
            ) from None

    def is_waiting(self, job_id: int) -> bool:
        return self._path(job_id).exists() and self._path(job_id) not in self._downloaded

    def mark_downloaded(self, job_id: int) -> None:
        self._downloaded[self._path(job_id)] = time.monotonic()

    def remove_before(self, job_id: int) -> None:
        """Remove the backups from before a job, since they still hold what that job removed."""
        remove_abandoned(self._data)
        for path in self._folder.glob("backup-*.db"):
            if int(path.stem.removeprefix("backup-")) < job_id:
                path.unlink(missing_ok=True)

    def remove_expired(self) -> None:
        for path, when in list(self._downloaded.items()):
            if time.monotonic() - when > _KEPT_AFTER_DOWNLOAD:
                path.unlink(missing_ok=True)
                del self._downloaded[path]
        for path in self._folder.glob("backup-*.db"):
            if time.time() - path.stat().st_mtime > _KEPT.total_seconds():
                path.unlink(missing_ok=True)
        self._give_up_on_lost_servers()

    def _give_up_on_lost_servers(self) -> None:
        with self._database.read() as session:
            waiting = unfinished_jobs(session, "backup")
        if lost := [job.id for job in waiting if not self.is_wanted_here(job) and now() - job.created_at > _KEPT]:
            with self._database.write() as session:
                ended = {"status": "failed", "note": "the server that was asked never came back", "ended_at": now()}
                session.execute(update(Job).where(Job.id.in_(lost)).values(ended))
