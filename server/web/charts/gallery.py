"""Having charts drawn, in other processes, so that no page waits for one."""

import asyncio
import multiprocessing
from collections.abc import Callable, Hashable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Annotated

from anyio import to_thread
from fastapi import Depends, Request, Response

from agent_sdk.core.documents.charts import Drawing
from agent_sdk.games.origins import Origin
from server.course.errors import Unavailable
from server.sandbox.support import usable_cores
from server.store.database import Database
from server.web.charts.drawing import Look, prepare_painter, render

_KEPT = 1000
_MOST_PAINTERS = 4
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


class Gallery:
    """Keeps the latest charts, since a class asks for the same few at once. Its processes start with the first."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._images: dict[Hashable, asyncio.Future[bytes]] = {}
        self._painters: ProcessPoolExecutor | None = None

    async def image(
        self, key: Hashable, look: Look, prepare: Callable[[], Drawing], game: Origin | None = None
    ) -> Response:
        """`key` must change whenever the chart would. `prepare` may read the database, and its result must pickle."""
        key = key, look, self._database.deletions
        drawing = self._images.pop(key, None) or asyncio.ensure_future(self._draw(prepare, look, game))
        self._images[key] = drawing
        if len(self._images) > _KEPT:
            del self._images[next(iter(self._images))]
        try:
            return Response(await asyncio.shield(drawing), media_type="image/svg+xml", headers=_HEADERS)
        except Exception:
            self._images.pop(key, None)
            raise

    async def _draw(self, prepare: Callable[[], Drawing], look: Look, game: Origin | None) -> bytes:
        drawing = await to_thread.run_sync(prepare)
        painters = self._painters = self._painters or ProcessPoolExecutor(
            min(_MOST_PAINTERS, usable_cores()), multiprocessing.get_context("spawn"), prepare_painter
        )
        try:
            return await asyncio.wrap_future(painters.submit(render, drawing, look, game))
        except BrokenProcessPool:
            self._painters = None if self._painters is painters else self._painters
            raise Unavailable("the process that draws charts died; reload the page") from None

    def close(self) -> None:
        if self._painters:
            self._painters.shutdown(cancel_futures=True)


async def _gallery(request: Request) -> Gallery:
    gallery: Gallery = request.app.state.gallery
    return gallery


async def _look(dark: bool = False, narrow: bool = False) -> Look:
    return Look(dark, narrow)


TheGallery = Annotated[Gallery, Depends(_gallery)]
TheLook = Annotated[Look, Depends(_look)]
