"""A short memory of reads, for what a whole class asks at once."""

import asyncio
import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from anyio import to_thread
from sqlalchemy.orm import Session

from server.store.database import Database

T = TypeVar("T")

_SECONDS = 1.0
_ENTRIES = 2000


class Memo:
    """An answer holds until this server next writes, and at most a second, in case another server does."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._commits = -1
        self._expires = 0.0
        self._answers: dict[Hashable, asyncio.Future[Any]] = {}

    async def read(self, key: Hashable, query: Callable[[Session], T]) -> T:
        moment = time.monotonic()
        if self._commits != self._database.commits or moment > self._expires or len(self._answers) > _ENTRIES:
            self._commits, self._expires, self._answers = self._database.commits, moment + _SECONDS, {}
        if key not in self._answers:  # all who ask meanwhile wait for the one reading
            self._answers[key] = asyncio.ensure_future(to_thread.run_sync(self._run, query))
        answers, reading = self._answers, self._answers[key]
        try:
            answer: T = reading.result() if reading.done() else await asyncio.shield(reading)
        except Exception:
            answers.pop(key, None)
            raise
        return answer

    def _run(self, query: Callable[[Session], T]) -> T:
        with self._database.read() as session:
            return query(session)
