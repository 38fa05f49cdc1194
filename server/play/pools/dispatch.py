"""Getting a job played on a pool: sending archives that a worker lacks, and retrying when the platform fails."""

import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import TypeVar

from sqlalchemy import select

from server.course.errors import Refusal
from server.play.pools.local import Pool
from server.play.pools.queue import Ticket, WorkQueue
from server.play.retries import retrying
from server.sandbox.errors import PlatformError, RunStopped
from server.sandbox.support import SandboxOptions
from server.sandbox.worker.jobs import GameJob, Lacking, Outcome
from server.sandbox.worker.memory_budget import MemoryBudget
from server.store.database import Database
from server.store.models import Archive
from server.store.played import PlayedGame

T = TypeVar("T")


def _next_ended(ended: SimpleQueue[Future[T]], stop: threading.Event) -> Future[T]:
    """Wait for a game to end. It also checks for a stop, since more urgent work can hold a game back for long."""
    while not stop.is_set():
        with suppress(Empty):
            return ended.get(timeout=0.2)
    raise RunStopped


class Dispatcher:
    def __init__(self, database: Database, pool: Pool, options: SandboxOptions, memory_budget: MemoryBudget) -> None:
        self.pool = pool
        self.queue = WorkQueue(pool)
        self._database = database
        self._options, self._memory_budget = options, memory_budget

    def play_all(
        self, ticket: Ticket, jobs: Iterable[GameJob], stop: threading.Event
    ) -> Generator[PlayedGame, None, None]:
        """Queue jobs of one game each, and yield each game as it ends."""

        def played(job: GameJob) -> PlayedGame:
            return self.play(job, stop)[0].played

        return self.do_all(ticket, [partial(played, job) for job in jobs], stop)

    def do_all(
        self, ticket: Ticket, work: Iterable[Callable[[], T]], stop: threading.Event
    ) -> Generator[T, None, None]:
        """Queue the work, and yield each result as it comes. Closing the generator cancels what still waits."""
        waiting = [self.queue.submit(ticket, each) for each in work]
        ended: SimpleQueue[Future[T]] = SimpleQueue()
        try:
            for future in waiting:
                future.add_done_callback(ended.put)
            for _ in waiting:
                yield _next_ended(ended, stop).result()
        finally:
            for future in waiting:
                future.cancel()

    def play(self, job: GameJob, stop: threading.Event) -> list[Outcome]:
        """Play a job now, or at least its first game. Call it only from work that the queue has given a worker."""
        job = replace(job, options=self._options, memory_budget=self._memory_budget)
        while isinstance(answer := retrying(PlatformError, stop, pause=0.2)(self.pool.play, job, stop), Lacking):
            job = replace(job, archives={**job.archives, **self._archives(answer.digests)})
        self._remove_deleted_code(set(job.archives))
        return answer

    def _remove_deleted_code(self, sent: set[str]) -> None:
        """Remove the copies of code that was erased on its way to a worker, and so was unpacked after the erasure."""
        if sent:
            with self._database.read() as session:
                gone = sent - set(session.scalars(select(Archive.digest).where(Archive.digest.in_(sent))))
            if gone:
                self.pool.remove_code(gone)

    def _archives(self, digests: list[str]) -> dict[str, bytes]:
        with self._database.read() as session:
            found = dict(
                session.execute(select(Archive.digest, Archive.content).where(Archive.digest.in_(digests))).all()
            )
        if found.keys() != set(digests):
            raise Refusal("an agent's code has been removed")
        return found
