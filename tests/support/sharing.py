"""Parts that are slow to make and hold no state, which one test's server hands on to the next."""

import sqlite3
import time
from collections import defaultdict
from functools import cache

from sqlalchemy import Pool, event

from server.play.pools.local import LocalPool
from server.results.side_processes import SideProcesses
from server.web.charts.drawing import prepare_process

_idle_pools = defaultdict(list)
_routes = []


class LentPool:
    """Real workers. They are kept when a server closes, unless it leaves them in the middle of a game."""

    def __init__(self, workers):
        self._idle, self._playing = _idle_pools[workers], []
        self._pool = self._idle.pop() if self._idle else LocalPool(workers)
        self.capacity, self.remove_code = self._pool.capacity, self._pool.remove_code
        self.give_way = self._pool.give_way

    def play(self, job, stop):
        self._playing.append(job)
        try:
            return self._pool.play(job, stop)
        finally:
            self._playing.pop()

    def close(self):
        deadline = time.monotonic() + 1  # most games end sooner than new workers would start
        while self._playing and time.monotonic() < deadline:
            time.sleep(0.02)
        if self._playing:
            self._pool.close()
        else:
            self._idle.append(self._pool)


class LastingDrawingPool(SideProcesses):
    def close(self):
        """They end with the tests."""


drawing_pool = cache(lambda: LastingDrawingPool("draws charts", 2, prepare_process))


def reuse_routes(app):
    """FastAPI builds routes at their first use. Each finds its arena through the request, so any app can use it."""
    _routes[:] = _routes or app.router.routes
    app.router.routes = _routes


class _CompiledStatements(dict):
    """SQLAlchemy's keys begin with the engine's own dialect object. Here only its kind counts."""

    def get(self, key):
        return super().get((type(key[0]), *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((type(key[0]), *key[1:]), compiled)


_statements = _CompiledStatements()


@cache
def stop_waiting_for_the_disk():
    """No test cuts the power, so SQLite needn't sync at each commit. This holds for the whole process."""

    @event.listens_for(Pool, "connect")
    def mark(connection, record):
        record.info["syncs"] = isinstance(connection, sqlite3.Connection)

    @event.listens_for(Pool, "checkout")  # after the server's own settings
    def relax(connection, record, _):
        if record.info.pop("syncs", False):
            connection.execute("PRAGMA synchronous=OFF")


def reuse_statements(database):
    """Each new engine would compile the same SQL again."""
    event.listen(database.engine, "engine_connect", lambda opened: opened.execution_options(compiled_cache=_statements))
