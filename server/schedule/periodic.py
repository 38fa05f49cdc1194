"""Work that a server does again and again. Each kind has its own thread, so that none can hold up another."""

import logging
import threading
import time
from collections.abc import Callable

from server.store.database import cause_of, is_outage

logger = logging.getLogger(__name__)


class PeriodicTask:
    def __init__(self, name: str, every: float, work: Callable[[], object]) -> None:
        """If `work` returns True, it has more to do and is called again at once."""
        self.done_at = time.monotonic()
        self.trouble: str | None = None
        self._name, self._every, self._work = name, every, work
        self._wake = threading.Event()
        self._stopping = False
        self._working = threading.Lock()
        self._thread = threading.Thread(target=self._loop, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join()

    def _loop(self) -> None:
        while True:
            self._wake.wait(self._every)
            self._wake.clear()
            if self._stopping:
                return
            self.once()

    def once(self) -> None:
        """Any thread may call it: it waits for a round that is under way, and then does a whole one."""
        with self._working:
            try:
                if self._work() is True:
                    self.wake()
            except Exception as error:
                if self.trouble != cause_of(error):
                    logger.error("%s can't go on: %s", self._name, cause_of(error), exc_info=not is_outage(error))
                self.trouble = cause_of(error)
            else:
                self.done_at, self.trouble = time.monotonic(), None
