"""The server's log: one JSON object a line, on stderr."""

import logging
import time

from cachetools import LRUCache
from pythonjsonlogger.json import JsonFormatter

_QUIET_SECONDS = 60.0
_REMEMBERED = 1000


class _Repeats(logging.Filter):
    """Lets the same warning or error through once a minute, with how often it was `repeated` in between."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: LRUCache[object, tuple[float, int]] = LRUCache(_REMEMBERED)

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        error = repr(record.exc_info[1]) if record.exc_info else None
        key = record.name, record.getMessage().partition("\n")[0], error, getattr(record, "run", None)
        moment = time.monotonic()
        logged_at, repeated = self._seen.get(key, (-_QUIET_SECONDS, 0))
        if moment - logged_at < _QUIET_SECONDS:
            self._seen[key] = logged_at, repeated + 1
            return False
        self._seen[key] = moment, 0
        if repeated:
            record.repeated = repeated
        return True


def start_logging() -> None:
    handler = logging.StreamHandler()
    fields = {"levelname": "level", "name": "logger"}
    handler.setFormatter(JsonFormatter("%(levelname)s %(name)s %(message)s", rename_fields=fields, timestamp="time"))
    handler.addFilter(_Repeats())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("server").setLevel(logging.INFO)
