"""A Dask cluster as a pool.

Dask's queue lives in memory. That costs nothing here: the database knows which games are missing, and a job that a
dead scheduler took with it is sent again.
"""

import asyncio
import logging
import math
import pickle
import threading
import time
from collections.abc import Collection
from concurrent.futures import CancelledError, wait
from contextlib import suppress
from typing import Any

from distributed import Client, KilledWorker

from server.play.pools.cluster.nodes import configure_dask
from server.play.pools.cluster.security import Endpoint
from server.sandbox.errors import PlatformError, RunStopped
from server.sandbox.worker.jobs import GameJob, Lacking, Outcome
from server.sandbox.worker.process import give_way, play_pickled, remove_unpacked_code

logger = logging.getLogger(__name__)

_CONNECT_SECONDS = 3
_REMOVE_SECONDS = 15
_GIVE_WAY_SECONDS = 1.0
"""Batches also wait at the workers, and one may begin between two games of a trial."""


async def _fetch(client: Any, future: Any) -> list[Outcome] | Lacking:
    result: list[Outcome] | Lacking = await client.gather(future, asynchronous=True)
    return result


async def _ask_to_give_way(client: Any) -> None:
    with suppress(OSError):  # a batch ends soon in any case
        await client.run(give_way, _GIVE_WAY_SECONDS, on_error="ignore", asynchronous=True)


class ClusterPool:
    def __init__(self, endpoint: Endpoint) -> None:
        configure_dask()
        self._endpoint = endpoint
        self._lock, self._counting = threading.Lock(), threading.Lock()
        self._client: Any = None
        self._closed = False
        self._away = False
        self._threads, self._counted_at = 1, -math.inf
        self._in_play: list[GameJob] = []
        self._asked_at = -math.inf

    @property
    def capacity(self) -> int:
        """Twice its threads, since a job spends much of its time on the way. The scheduler is asked once a second."""
        if time.monotonic() - self._counted_at > 1:
            self._counted_at, client = time.monotonic(), self._connected()
            with suppress(OSError, RuntimeError):
                if client is not None:
                    self._threads = max(1, len(client.nthreads()))
        return 2 * self._threads

    def _discard(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            with suppress(Exception):  # it is broken already
                client.close(timeout=_CONNECT_SECONDS)

    def _connected(self) -> Any:
        """A working client, or None while the scheduler is away."""
        with self._lock:
            if self._client is not None and self._client.status != "running":
                self._discard()
            if self._client is None and not self._closed:
                security = self._endpoint.security()
                try:
                    self._client = Client(
                        self._endpoint.address, security=security, timeout=_CONNECT_SECONDS, set_as_default=False
                    )
                except OSError as error:
                    if not self._away:
                        logger.error("waiting for the cluster's scheduler: %s", error)
                self._away = self._client is None
            return self._client

    def give_way(self) -> None:
        client, due = self._client, time.monotonic() - self._asked_at > _GIVE_WAY_SECONDS / 2
        if due and client and client.status == "running" and any(len(job.batch) > 1 for job in self._in_play[:]):
            self._asked_at = time.monotonic()
            asyncio.run_coroutine_threadsafe(_ask_to_give_way(client), client.loop.asyncio_loop)

    def play(self, job: GameJob, stop: threading.Event) -> list[Outcome] | Lacking:
        if job.trial and len(self._in_play) >= self._threads:  # the queue had room for it, but no worker has
            self.give_way()
        with self._counting:
            self._in_play.append(job)
        try:
            return self._play(job, stop)
        finally:
            with self._counting:
                self._in_play.remove(job)

    def _play(self, job: GameJob, stop: threading.Event) -> list[Outcome] | Lacking:
        client = None
        while client is None:  # an absent scheduler is waited for, and uses up none of the job's tries
            if stop.is_set() or self._closed:
                raise RunStopped
            if (client := self._connected()) is None:
                stop.wait(0.2)
        future = None
        try:
            # As bytes, because Dask looks into tuples and dicts for tasks of its own.
            priority = 1 if job.trial else 0 if len(job.batch) == 1 else -1
            future = client.submit(play_pickled, pickle.dumps(job), pure=False, priority=priority)
            # Not Dask's `result(timeout)`: each time-out abandons the transfer, and can end in an error of its own.
            fetching = asyncio.run_coroutine_threadsafe(_fetch(client, future), client.loop.asyncio_loop)
            while client.status == "running" and not stop.is_set():
                if wait([fetching], timeout=0.5).done or fetching.cancelled():
                    return fetching.result()
        except KilledWorker:
            raise PlatformError("several workers died while playing one game") from None
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
        finally:
            if future is not None:
                future.release()  # or Dask keeps the result until the next garbage collection
        raise PlatformError("the cluster's scheduler was lost")

    def remove_code(self, digests: Collection[str]) -> None:
        """A worker that has lost the scheduler ends, and its copies go with it."""
        if (client := self._connected()) is None:
            raise PlatformError("the cluster's scheduler is out of reach")
        try:
            client.run(remove_unpacked_code, set(digests), callback_timeout=_REMOVE_SECONDS)
        except (OSError, CancelledError):
            raise PlatformError("a worker of the cluster didn't answer") from None

    def close(self) -> None:
        self._closed = True
        with self._lock:
            self._discard()
