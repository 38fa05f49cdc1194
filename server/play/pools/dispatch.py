"""Getting a game played on a pool: sending archives that a worker lacks, and retrying when the platform fails."""

import logging
import threading
from dataclasses import replace

from sqlalchemy import select

from server.play.pools.local import Pool
from server.sandbox.errors import RETRIES, PlatformError, RunStopped
from server.sandbox.support import SandboxOptions
from server.sandbox.worker.jobs import Job, Lacking, Outcome
from server.sandbox.worker.room import Room
from server.store.database import Database
from server.store.models import Archive

logger = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, database: Database, pool: Pool, options: SandboxOptions, room: Room | None = None) -> None:
        self.pool = pool
        self._database = database
        self._options, self._room = options, room or Room()

    def play(self, job: Job, stop: threading.Event) -> Outcome:
        job, failures = replace(job, options=self._options, room=self._room), 0
        while True:
            try:
                outcome = self.pool.play(job, stop)
            except PlatformError as error:
                failures += 1
                if stop.wait(0.1 * failures):
                    raise RunStopped from None
                if failures > RETRIES:
                    raise
                logger.warning("playing a game again: %s", error)
                continue
            if not isinstance(outcome, Lacking):
                self._forget_removed(set(job.archives))
                return outcome
            job = replace(job, archives={**job.archives, **self._archives(outcome.digests)})

    def _forget_removed(self, sent: set[str]) -> None:
        """Code that was erased while it was on its way to a worker has been unpacked after the erasure."""
        if sent:
            with self._database.read() as session:
                gone = sent - set(session.scalars(select(Archive.digest).where(Archive.digest.in_(sent))))
            if gone:
                self.pool.forget(gone)

    def _archives(self, digests: list[str]) -> dict[str, bytes]:
        with self._database.read() as session:
            return {digest: session.get_one(Archive, digest).content for digest in digests}
