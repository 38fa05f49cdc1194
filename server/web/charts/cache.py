"""The latest charts, kept since a class asks for the same few at once."""

import asyncio
from collections.abc import Callable, Hashable
from functools import partial
from typing import Annotated

from anyio import to_thread
from cachetools import LRUCache
from fastapi import Depends, Request, Response

from agent_sdk.core.documents.charts import Drawing
from agent_sdk.games.origins import Origin
from server.results.side_processes import SideProcesses
from server.sandbox.support import usable_cores
from server.store.database import Database
from server.web.charts.drawing import Appearance, prepare_process, render

_KEPT = 1000
_MOST_PROCESSES = 4
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


class ChartCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._images: LRUCache[Hashable, asyncio.Future[bytes]] = LRUCache(_KEPT)
        self.drawing_pool = SideProcesses("draws charts", min(_MOST_PROCESSES, usable_cores()), prepare_process)

    async def image(
        self, key: Hashable, appearance: Appearance, prepare: Callable[[], Drawing], game: Origin | None = None
    ) -> Response:
        """`key` must change whenever the chart would. `prepare` may read the database, and its result must pickle."""
        key = key, appearance, self._database.deletions
        if key not in self._images:
            self._images[key] = asyncio.ensure_future(self._draw(prepare, appearance, game))
        try:
            return Response(await asyncio.shield(self._images[key]), media_type="image/svg+xml", headers=_HEADERS)
        except Exception:
            self._images.pop(key, None)
            raise

    async def _draw(self, prepare: Callable[[], Drawing], appearance: Appearance, game: Origin | None) -> bytes:
        return await self.drawing_pool.run(partial(render, await to_thread.run_sync(prepare), appearance, game))


async def _chart_cache(request: Request) -> ChartCache:
    chart_cache: ChartCache = request.app.state.chart_cache
    return chart_cache


async def _appearance(dark: bool = False, narrow: bool = False) -> Appearance:
    return Appearance(dark, narrow)


TheChartCache = Annotated[ChartCache, Depends(_chart_cache)]
TheAppearance = Annotated[Appearance, Depends(_appearance)]
