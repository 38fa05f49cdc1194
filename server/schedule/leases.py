"""Which server plays which run. A server may write to a run only while it holds the run's lease."""

import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import select, update
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from server.course.competitions import get_competition
from server.sandbox.errors import RunStopped
from server.schedule.queue import awaits_uploads, run_with_status
from server.store.database import Database
from server.store.models import Run, now
from server.wire.competitions import Entry

ABANDONED = "the server stopped during the run"


@dataclass(frozen=True)
class Lease:
    run_id: int
    token: str
    stop: threading.Event = field(default_factory=threading.Event)

    def write(self, session: Session, **values: Any) -> None:
        """Change the run's row. If the lease is lost this raises, which undoes the whole transaction."""
        held = update(Run).where(Run.id == self.run_id, Run.lease == self.token, Run.status == "running")
        if session.scalar(held.values(**values).returning(Run.id)) is None:
            self.stop.set()
            raise RunStopped

    def check(self) -> None:
        if self.stop.is_set():
            raise RunStopped


class Leases:
    def __init__(self, database: Database, folder: Path, seconds: float) -> None:
        self._database = database
        self._folder = folder
        self.renew_every = seconds / 4
        self._length = timedelta(seconds=seconds)
        self._server = secrets.token_hex(8)
        self._alive = FileLock(folder / self._server, thread_local=False)

    def open(self) -> None:
        """End the leases of servers that used this data folder and died, so that a restart needn't wait for them."""
        self._folder.mkdir(exist_ok=True)
        self._alive.acquire()
        for path in self._folder.iterdir():
            if path.name == self._server:
                continue
            try:
                with FileLock(path, blocking=False):
                    self._expire(path.name)
            except Timeout:
                continue
            path.unlink(missing_ok=True)

    def close(self) -> None:
        self._alive.release()
        (self._folder / self._server).unlink(missing_ok=True)

    def _expire(self, server: str) -> None:
        with self._database.write() as session:
            theirs = update(Run).where(Run.status == "running", Run.lease.startswith(server))
            session.execute(theirs.values(lease_until=now()))

    def renew(self, lease: Lease) -> None:
        with self._database.write(routine=True) as session:
            lease.write(session, lease_until=now() + self._length)

    def release(self, lease: Lease, entry: Entry) -> None:
        """Give up an unfinished run, if it is still this server's."""
        with suppress(RunStopped, SQLAlchemyError), self._database.write() as session:
            if entry == "live":
                lease.write(session, status="abandoned", note=ABANDONED, ended_at=now())
            else:
                lease.write(session, lease_until=now())

    def claim(self, competition_name: str, run_id: int) -> Lease | None:
        """Start a queued run, or take up one whose server is gone. A live run can't be taken up."""
        with self._database.write() as session:
            competition = get_competition(session, competition_name, lock=True)
            run = session.scalars(select(Run).where(Run.id == run_id).with_for_update(key_share=True)).one()
            if run.status == "running" and run.lease_until and run.lease_until <= now():
                if competition.entry == "live":
                    run.status, run.note, run.ended_at = "abandoned", ABANDONED, now()
                    return None
            elif (
                run.status != "queued"
                or run_with_status(session, competition.id, "running")
                or awaits_uploads(session, run)
            ):
                return None
            lease = Lease(run.id, f"{self._server}.{secrets.token_hex(4)}")
            run.status, run.lease, run.lease_until = "running", lease.token, now() + self._length
            run.started_at = run.started_at or now()
            run.progressed_at = run.progressed_at or now()
            return lease
