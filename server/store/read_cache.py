"""A short-lived cache of reads, for what a whole class asks at once."""

import asyncio
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from anyio import to_thread
from cachetools import TTLCache
from sqlalchemy.orm import Session

from server.store.database import Database

T = TypeVar("T")

_SECONDS = 1.0
_ENTRIES = 2000


class ReadCache:
    """Keeps an answer until this server next writes, and for at most a second, since another server may write."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._commits = -1
        self._answers: TTLCache[Hashable, asyncio.Future[Any]] = TTLCache(_ENTRIES, _SECONDS)

    async def read(self, key: Hashable, query: Callable[[Session], T]) -> T:
        if self._commits != self._database.commits:
            self._commits = self._database.commits
            self._answers.clear()
        if (reading := self._answers.get(key)) is None:  # all who ask meanwhile wait for the one reading
            reading = self._answers[key] = asyncio.ensure_future(to_thread.run_sync(self._run, query))
        try:
            answer: T = reading.result() if reading.done() else await asyncio.shield(reading)
        except Exception:
            self._answers.pop(key, None)
            raise
        return answer

    def _run(self, query: Callable[[Session], T]) -> T:
        with self._database.read() as session:
            return query(session)
