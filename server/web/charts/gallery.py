"""The latest charts, kept since a class asks for the same few at once."""

import asyncio
from collections.abc import Callable, Hashable
from typing import Annotated

from anyio import to_thread
from cachetools import LRUCache
from fastapi import Depends, Request, Response

from agent_sdk.core.documents.charts import Drawing
from agent_sdk.games.origins import Origin
from server.store.database import Database
from server.web.charts.drawing import Look
from server.web.charts.painters import Painters

_KEPT = 1000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


class Gallery:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._images: LRUCache[Hashable, asyncio.Future[bytes]] = LRUCache(_KEPT)
        self.painters = Painters()

    async def image(
        self, key: Hashable, look: Look, prepare: Callable[[], Drawing], game: Origin | None = None
    ) -> Response:
        """`key` must change whenever the chart would. `prepare` may read the database, and its result must pickle."""
        key = key, look, self._database.deletions
        if key not in self._images:
            self._images[key] = asyncio.ensure_future(self._draw(prepare, look, game))
        try:
            return Response(await asyncio.shield(self._images[key]), media_type="image/svg+xml", headers=_HEADERS)
        except Exception:
            self._images.pop(key, None)
            raise

    async def _draw(self, prepare: Callable[[], Drawing], look: Look, game: Origin | None) -> bytes:
        return await self.painters.paint(await to_thread.run_sync(prepare), look, game)


async def _gallery(request: Request) -> Gallery:
    gallery: Gallery = request.app.state.gallery
    return gallery


async def _look(dark: bool = False, narrow: bool = False) -> Look:
    return Look(dark, narrow)


TheGallery = Annotated[Gallery, Depends(_gallery)]
TheLook = Annotated[Look, Depends(_look)]
