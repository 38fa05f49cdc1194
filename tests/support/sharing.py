"""What a server in this process takes over from an earlier test's. They are slow to start and hold no state."""

import shutil
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

from server import app, arena
from server.config import Config
from server.play.pools.local import LocalPool
from server.web import site
from server.web.charts.gallery import Gallery

_idle = defaultdict(list)
_routes = {}
_create_app, _open_database = app.create_app, arena.open_database


def _take(kind):
    return _idle[kind].pop() if _idle[kind] else None


def _kept(kind, executor):
    """Processes that still have work, or have died, are left to be closed as usual."""
    keep = executor is not None and not executor._pending_work_items and not executor._broken
    _idle[kind] += [executor] * keep
    return keep


class _Pool(LocalPool):
    def __init__(self, workers):
        super().__init__(workers)
        self._executor = _take(self.slots)

    def close(self):
        with self._lock:
            self._closed = True
            if _kept(self.slots, self._executor):
                self._executor = None
        super().close()


class _Gallery(Gallery):
    def __init__(self, database):
        super().__init__(database)
        self._painters = _take("painters")

    def close(self):
        if not _kept("painters", self._painters):
            super().close()


def _app_with_built_routes(arena, *, pages=True):
    """FastAPI builds routes at their first use. They hold no state: each finds its arena through the request."""
    made = _create_app(arena, pages=pages)
    made.router.routes = _routes.setdefault(pages, made.router.routes)
    return made


def _open_a_copy(empty, config):
    """The first new SQLite database is migrated, and later ones are copies of it."""
    file = str(config.database).removeprefix("sqlite:///")
    if "://" in file or Path(file).exists():
        return _open_database(config)
    if not empty.exists():
        _open_database(Config.model_construct(data=empty.parent)).close()
    config.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.copy(empty, file)
    return _open_database(config)


@contextmanager
def shared_parts(folder):
    with (
        patch.object(arena, "open_database", partial(_open_a_copy, folder / "arena.db")),
        patch.object(arena, "LocalPool", _Pool),
        patch.object(site, "Gallery", _Gallery),
        patch.object(app, "create_app", _app_with_built_routes),
    ):
        yield
    for executors in _idle.values():
        for executor in executors:
            executor.shutdown()
