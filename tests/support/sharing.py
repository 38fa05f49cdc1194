"""Parts that are slow to make and hold no state, which one test's server hands on to the next."""

import atexit
import shutil
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path

from server.play.pools.local import LocalPool
from server.store.database import Database
from server.web.charts.pool import DrawingPool

_idle_pools = defaultdict(list)
_routes = []


class LentPool:
    """Real workers. They are kept when a server closes, unless it leaves them in the middle of a game."""

    def __init__(self, workers):
        self._idle, self._playing = _idle_pools[workers], []
        self._pool = self._idle.pop() if self._idle else LocalPool(workers)
        self.slots, self.forget = self._pool.slots, self._pool.forget

    def play(self, job, stop):
        self._playing.append(job)
        try:
            return self._pool.play(job, stop)
        finally:
            self._playing.pop()

    def close(self):
        if self._playing:
            self._pool.close()
        else:
            self._idle.append(self._pool)


class LastingDrawingPool(DrawingPool):
    def close(self):
        """They end with the tests."""


drawing_pool = cache(LastingDrawingPool)


def reuse_routes(app):
    """FastAPI builds routes at their first use. Each finds its arena through the request, so any app can use it."""
    _routes[:] = _routes or app.router.routes
    app.router.routes = _routes


@cache
def _empty_database():
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    database = Database(file := Path(folder, "arena.db"))
    database.migrate()
    database.close()
    return file


def copy_empty_database(config):
    """In place of migrating a new SQLite file."""
    file = str(config.database).removeprefix("sqlite:///")
    if "://" not in file and not Path(file).exists():
        config.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.copy(_empty_database(), file)
