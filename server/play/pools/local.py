"""The local pool of worker processes."""

import ctypes
import multiprocessing
import os
import threading
import time
from collections.abc import Collection
from concurrent.futures import CancelledError, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Protocol

from agent_sdk.games.registry import listed_files
from server.sandbox.errors import PlatformError, RunStopped
from server.sandbox.support import usable_cores
from server.sandbox.worker.jobs import GameJob, Lacking, Outcome
from server.sandbox.worker.process import play_job, prepare_worker
from server.sandbox.worker.unpacked import remove_unpacked

_ON_THE_WAY_SECONDS = 0.02
"""A job takes about so long to reach its worker."""


class Pool(Protocol):
    """Where jobs are played."""

    @property
    def capacity(self) -> int:
        """How many jobs it can play at once."""

    def play(self, job: GameJob, stop: threading.Event) -> list[Outcome] | Lacking:
        """Blocks. Raises `PlatformError` if the job is worth another try, and `RunStopped` if it isn't wanted."""

    def give_way(self) -> None:
        """Have each batch end after the game in play. It doesn't block."""

    def remove_code(self, digests: Collection[str]) -> None:
        """Remove these archives' unpacked copies from every worker. Raises `PlatformError` if it can't now."""

    def close(self) -> None: ...


class LocalPool:
    """Plays jobs on this machine. Its processes start with the first job, and again after one of them dies."""

    def __init__(self, workers: int | None) -> None:
        self.capacity = workers or usable_cores()
        self._lock = threading.Lock()
        self._executor: ProcessPoolExecutor | None = None
        self._closed = False
        self._give_way_before = multiprocessing.RawValue(ctypes.c_double)

    def give_way(self) -> None:
        self._give_way_before.value = time.monotonic() + _ON_THE_WAY_SECONDS

    def play(self, job: GameJob, stop: threading.Event) -> list[Outcome] | Lacking:
        executor = None
        try:
            with self._lock:
                if self._closed or stop.is_set():
                    raise RunStopped
                # Spawned, not forked: a worker gets no copy of the server's memory or connections.
                executor = self._executor = self._executor or ProcessPoolExecutor(
                    self.capacity,
                    multiprocessing.get_context("spawn"),
                    prepare_worker,
                    (listed_files(), self._give_way_before),
                )
                future = executor.submit(play_job, job)
            return future.result()
        except (BrokenProcessPool, CancelledError, OSError):
            with self._lock:
                if self._closed:  # which is what ended the worker
                    raise RunStopped from None
                if executor is not None and self._executor is executor:
                    self._discard()
            raise PlatformError("a worker process died") from None

    def remove_code(self, digests: Collection[str]) -> None:
        remove_unpacked(digests, os.getpid())

    def _discard(self) -> None:
        executor, self._executor = self._executor, None
        if executor is not None:
            # Python has `kill_workers` only from 3.14, and a game may have most of a minute left.
            for process in list((executor._processes or {}).values()):
                process.kill()
            executor.shutdown(cancel_futures=True)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._discard()
