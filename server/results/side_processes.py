"""Slow work for a page, such as a chart or a review, done in other processes so that no other page waits for it."""

import asyncio
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from server.course.errors import Unavailable

T = TypeVar("T")


class SideProcesses:
    """All start with the first job, since a start costs as much as several charts."""

    def __init__(self, purpose: str, size: int, prepare: Callable[[], None]) -> None:
        self._purpose, self._size, self._prepare = purpose, size, prepare
        self._pool: ProcessPoolExecutor | None = None

    async def run(self, work: Callable[[], T]) -> T:
        if self._pool is None:
            self._pool = ProcessPoolExecutor(self._size, multiprocessing.get_context("spawn"), self._prepare)
            for _ in range(self._size - 1):  # or the pool would start them only when viewers are already waiting
                self._pool.submit(int)
        pool = self._pool
        try:
            return await asyncio.wrap_future(pool.submit(work))
        except BrokenProcessPool:
            if self._pool is pool:  # another request may have replaced it already
                self._pool = None
            raise Unavailable(f"the process that {self._purpose} died; try again") from None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
