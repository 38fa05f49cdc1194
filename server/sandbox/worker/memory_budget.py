"""Keeping the tables in play within the memory that there is.

Limits add up to far more than agents use, so tables aren't admitted by them. A table that finds memory short gives way,
and is played again when it can be alone. If it is short even then, its largest agent is ended.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from agent_sdk.agents.faults import Fault
from server.sandbox.clock import Clock
from server.sandbox.errors import Crowded, PlatformError
from server.sandbox.linux import kernel
from server.sandbox.linux.memory import MB, memory
from server.sandbox.linux.meter import Queueing

LEAST_MB = 16
"""The lowest `memory_mb` that can be set."""

_LOOK_SECONDS = 0.02
_SLACK_SECONDS = 0.05  # a worker that waits for an answer wakes every 20 ms, whatever the agent does
_SMALL_MB = 100  # a table below this is not why memory is short
_SPARE_MB, _SPARE_MB_A_TABLE = 128, 64  # a core fills about 40 MB between two looks


@dataclass(frozen=True)
class MemoryBudget:
    """What the tables of one machine share."""

    tables: int = 1
    """How many may be in play at once."""
    memory_mb: int | None = None
    """The operator's cap for all agents together."""

    @property
    def _spare_mb(self) -> float:
        return _SPARE_MB + _SPARE_MB_A_TABLE * self.tables

    def is_short(self, table_mb: float) -> bool:
        if self.memory_mb and table_mb > self.memory_mb / self.tables:
            return True
        return table_mb > _SMALL_MB and memory().available / MB < self._spare_mb

    def warning(self, players: int, limit_mb: int) -> str | None:
        """If agents that all keep their limit may not fit at one table."""
        machine = max(0, memory().total / MB - self._spare_mb)
        most = min(machine, self.memory_mb or float("inf"))
        if players * limit_mb <= most:
            return None
        if most // players >= LEAST_MB:
            advice = f"A memory_mb of {most // players:.0f} or less would fit."
        elif most < machine:
            advice = "No memory_mb would fit; raise the server's ARENA_MEMORY_MB."
        else:
            fewer = f", or fewer workers than {self.tables} (ARENA_WORKERS)" if self.tables > 1 else ""
            advice = f"No memory_mb would fit; give the server more memory{fewer}."
        return (
            f"{players} agents may each use {limit_mb:,} MB, but a table has at most {most:,.0f} MB here. If they "
            f"don't fit, the largest gets a `limit` fault. {advice}"
        )


class MeteredSeat(Protocol):
    def memory_mb(self) -> float: ...

    def pause(self) -> None: ...

    def evict(self, fault: Fault) -> None: ...


class GameMemoryMonitor:
    """Watches the memory of one table's hosted seats, and keeps the clock that times them."""

    def __init__(self, memory_budget: MemoryBudget) -> None:
        self.memory_budget = memory_budget
        self.seats: list[MeteredSeat] = []
        self._due = time.monotonic() + _LOOK_SECONDS
        self._queueing = queueing = Queueing("thread-self")
        self.clock = Clock(_SLACK_SECONDS, lambda: time.monotonic() - queueing.seconds())
        """It also stands still while this thread waits for a core."""

    def close(self) -> None:
        self._queueing.close()

    def look(self, moving: MeteredSeat) -> None:
        """Cheap unless a look is due. It stops every process but the one whose turn it is."""
        if time.monotonic() < self._due:
            return
        for seat in self.seats:
            if seat is not moving:
                seat.pause()
        sizes = [seat.memory_mb() for seat in self.seats]
        if self.memory_budget.is_short(sum(sizes)):
            if self.memory_budget.tables > 1:
                raise Crowded("the machine is short of memory")
            message = (
                f"the server ran short of memory: this table's agents used {sum(sizes):,.0f} MB, "
                f"and this one, with {max(sizes):,.0f} MB, was the largest"
            )
            self.seats[sizes.index(max(sizes))].evict(Fault("limit", message))
        self._due = time.monotonic() + _LOOK_SECONDS


def _locks() -> Path:
    """Shared by all of this user's workers on this machine."""
    folder = Path(tempfile.gettempdir(), f"arena-tables-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise PlatformError(f"{folder} belongs to another user; remove it")
    return folder


@contextmanager
def _on_one_core(locks: Path) -> Iterator[None]:
    """Pin this thread to a core that has no table yet, if there is one.

    Only one of a table's processes runs at a time, and waking another core is slow.
    """
    import fcntl

    cores = os.sched_getaffinity(0) if sys.platform == "linux" else set()
    here = kernel.call("sched_getcpu") if cores else None
    for core in sorted(cores, key=lambda core: core != here):
        with (locks / f"core-{core}").open("ab", buffering=0) as claim:
            try:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            os.sched_setaffinity(0, {core})
            try:
                yield
            finally:
                os.sched_setaffinity(0, cores)
            return
    yield


@contextmanager
def admitted(*, alone: bool) -> Iterator[None]:
    """Wait for a place among this user's tables on this machine, whichever processes play them."""
    import fcntl

    locks = _locks()
    with (locks / "playing").open("ab", buffering=0) as playing:
        # While a table waits to play alone, it holds this lock so that no new table starts. Otherwise there might
        # always be some table in play, and it would wait for ever.
        with (locks / "starting").open("ab", buffering=0) as starting:
            fcntl.flock(starting, fcntl.LOCK_EX)
            fcntl.flock(playing, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        with _on_one_core(locks):
            yield
