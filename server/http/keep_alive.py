"""Keeping a proxy from timing out on an answer that takes long.

If the work isn't done soon, the answer begins with bytes that are known beforehand, one at a time. Its status is sent
by then, so a later failure can only break it off; the log has the cause.
"""

import asyncio
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from typing import TypeVar

from anyio import to_thread
from fastapi import Response
from fastapi.responses import StreamingResponse

T = TypeVar("T")

SOON_SECONDS = 20.0
SPACES = itertools.repeat(ord(" "))


async def keep_alive(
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
