"""Answers that may take longer than a proxy waits between two bytes.

If the work isn't done soon, the answer begins with bytes that are known beforehand, one at a time. Its status is sent
by then, so a later failure can only break it off; the log has the cause.
"""

import asyncio
import itertools
import tempfile
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from anyio import to_thread
from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

T = TypeVar("T")

SOON_SECONDS = 20.0
SQLITE = "application/vnd.sqlite3"
SPACES = itertools.repeat(ord(" "))
# The format's name, 4096-byte pages, a rollback journal, and four constants: https://sqlite.org/fileformat2.html
_SQLITE_START = b"SQLite format 3\0\x10\x00\x01\x01\x00\x40\x20\x20"


async def patiently(
    work: Awaitable[T],
    in_time: Callable[[T], Response],
    start: Iterable[int],
    rest: Callable[[T, int], Iterable[bytes]],
    headers: Mapping[str, str],
) -> Response:
    """`rest` is told how many bytes of `start` have been sent."""
    task = asyncio.ensure_future(work)
    if (await asyncio.wait([task], timeout=SOON_SECONDS))[0]:
        return in_time(task.result())

    async def body() -> AsyncIterator[bytes]:
        sent, waited = 0, SOON_SECONDS
        for byte in start:
            yield bytes([byte])
            pause = min(max(SOON_SECONDS, waited / 2), 5 * SOON_SECONDS)  # `start` may be short
            sent, waited = sent + 1, waited + pause
            if (await asyncio.wait([task], timeout=pause))[0]:
                break
        chunks = iter(rest(await asyncio.shield(task), sent))
        while chunk := await to_thread.run_sync(next, chunks, b""):
            yield chunk

    return StreamingResponse(body(), headers={**headers, "X-Accel-Buffering": "no"})


async def slow_json(work: Callable[[], BaseModel]) -> Response:
    headers = {"Content-Type": "application/json"}
    document = to_thread.run_sync(lambda: work().model_dump_json().encode())
    return await patiently(
        document, lambda done: Response(done, headers=headers), SPACES, lambda done, _: [done], headers
    )


class _Copy:
    """A finished file that no longer has a name, so nothing is left behind if the client hangs up."""

    def __init__(self, write: Callable[[Path], None], scratch: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="backup-", dir=scratch, ignore_cleanup_errors=True) as folder:
            write(path := Path(folder, "backup.db"))
            self.size, self._file = path.stat().st_size, path.open("rb")
        weakref.finalize(self, self._file.close)

    def chunks(self, sent: int) -> Iterator[bytes]:
        with self._file as file:
            if file.read(sent) != _SQLITE_START[:sent]:
                raise ValueError("this build of SQLite begins its files otherwise; take the backup with --data")
            yield from iter(lambda: file.read(1 << 20), b"")


async def slow_sqlite(write: Callable[[Path], None], scratch: Path, headers: Mapping[str, str]) -> Response:
    headers = {**headers, "Content-Type": SQLITE}

    def in_time(copy: _Copy) -> Response:
        return StreamingResponse(copy.chunks(0), headers={**headers, "Content-Length": str(copy.size)})

    return await patiently(to_thread.run_sync(_Copy, write, scratch), in_time, _SQLITE_START, _Copy.chunks, headers)
