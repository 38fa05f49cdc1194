"""The one queue of work for the workers."""

import itertools
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

from server.play.pools.local import Pool

T = TypeVar("T")


class Urgency(IntEnum):
    """Work of one kind starts only while none of an earlier kind waits."""

    TRIAL = 0
    FINAL = 1
    RUN = 2
    PRACTICE = 3
    EXTRA_DEALS = 4


class Ticket(NamedTuple):
    """Whose a piece of work is, and how urgent."""

    urgency: Urgency
    competition: int
    entrant: int | None = None


class WorkQueue:
    """Among work that is equally urgent, competitions get equal time, and a competition's entrants take turns.

    No more is begun than the pool has workers, so nothing waits inside the pool, where it couldn't be overtaken.
    When a trial or a run finds no worker free, the batches of practices give way.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._lock = threading.Lock()
        self._waiting: dict[Ticket, deque[tuple[Future[Any], Callable[[], Any]]]] = {}
        self._seconds: defaultdict[tuple[Urgency, int], float] = defaultdict(float)
        """The workers' time that each competition has had."""
        self._front: defaultdict[Urgency, float] = defaultdict(float)
        """The `_seconds` of the competition that was served last."""
        self._served_at: dict[Ticket, int] = {}
        self._turns = itertools.count()
        self._threads, self._capacity = 0, 1
        self._reserved = self._spare_work = 0
        """How many workers are kept for runs, and how many hold work that is less urgent."""

    def submit(self, ticket: Ticket, work: Callable[[], T]) -> Future[T]:
        """`work` has a worker to itself until it returns, so it may play several games, one after another."""
        future: Future[T] = Future()
        with self._lock:
            # A competition that was idle starts level with the others, so that it can't take all the workers.
            share = ticket.urgency, ticket.competition
            self._seconds[share] = max(self._seconds[share], self._front[ticket.urgency])
            self._waiting.setdefault(ticket, deque()).append((future, work))
            held_up = ticket.urgency <= Urgency.RUN and self._spare_work and self._urgent_work() > self._free_workers()
            self._use_free_worker()
        if held_up:
            self._pool.give_way()
        return future

    def _urgent_work(self) -> int:
        return sum(len(work) for ticket, work in self._waiting.items() if ticket.urgency <= Urgency.RUN)

    def _free_workers(self) -> int:
        return self._capacity - self._threads

    @contextmanager
    def reserving(self, workers: int) -> Iterator[None]:
        """Keep workers for a run between its deals too, or each deal would wait for someone's slow practice game."""
        with self._lock:
            self._reserved += workers
        try:
            yield
        finally:
            with self._lock:
                self._reserved -= workers
                self._use_free_worker()

    def _use_free_worker(self) -> None:
        if self._waiting and self._threads < self._capacity:
            self._threads += 1
            threading.Thread(target=self._serve, name="work", daemon=True).start()

    def _priority(self, ticket: Ticket) -> tuple[int, float, int]:
        return ticket.urgency, self._seconds[ticket.urgency, ticket.competition], self._served_at.get(ticket, -1)

    def _take(self) -> tuple[Ticket, Future[Any], Callable[[], Any]] | None:
        """The next work to do, or None if this thread should end."""
        while self._waiting and self._threads <= self._capacity:
            ticket = min(self._waiting, key=self._priority)
            if ticket.urgency > Urgency.RUN and self._spare_work + self._reserved >= self._capacity:
                break
            future, work = self._waiting[ticket].popleft()
            if not self._waiting[ticket]:
                del self._waiting[ticket]
            if future.set_running_or_notify_cancel():
                self._spare_work += ticket.urgency > Urgency.RUN
                self._served_at[ticket] = next(self._turns)
                self._front[ticket.urgency] = self._seconds[ticket.urgency, ticket.competition]
                self._use_free_worker()
                return ticket, future, work
        self._threads -= 1
        return None

    def _serve(self) -> None:
        while True:
            capacity = self._pool.capacity  # here, since a cluster may be slow to tell
            with self._lock:
                self._capacity = capacity
                if (taken := self._take()) is None:
                    return
            ticket, future, work = taken
            began = time.monotonic()
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)
            with self._lock:
                self._spare_work -= ticket.urgency > Urgency.RUN
                self._seconds[ticket.urgency, ticket.competition] += time.monotonic() - began
