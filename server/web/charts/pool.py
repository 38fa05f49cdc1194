"""Drawing charts in other processes, so that no page waits for one."""

import asyncio
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from agent_sdk.core.documents.charts import Drawing
from agent_sdk.games.origins import Origin
from server.course.errors import Unavailable
from server.sandbox.support import usable_cores
from server.web.charts.drawing import Appearance, prepare_process, render

_MOST_PROCESSES = 4


class DrawingPool:
    """Processes that draw charts. All start with the first chart, since a start costs as much as several charts."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    async def draw(self, drawing: Drawing, appearance: Appearance, game: Origin | None) -> bytes:
        if self._pool is None:
            processes = min(_MOST_PROCESSES, usable_cores())
            self._pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), prepare_process)
            for _ in range(processes - 1):  # or the pool would start them only when viewers are already waiting
                self._pool.submit(int)
        pool = self._pool
        try:
            return await asyncio.wrap_future(pool.submit(render, drawing, appearance, game))
        except BrokenProcessPool:
            if self._pool is pool:  # another request may have replaced it already
                self._pool = None
            raise Unavailable("the process that draws charts died; reload the page") from None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
