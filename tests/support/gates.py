"""Ways to hold a server's work until a test lets it go on, so that the test never has to be quick."""

import threading
from contextlib import contextmanager

from server.play.pools.queue import Ticket, Urgency
from tests.support.servers import until

PATIENT = {"wall_seconds": 600, "cpu_seconds": 60}
"""Limits under which an agent can wait at a gate."""


@contextmanager
def workers_busy(course):
    """No trial or game of a server in this process begins until the block ends."""
    free, dispatcher = threading.Event(), course.arena.dispatcher
    busy = [dispatcher.queue.submit(Ticket(Urgency.TRIAL, 0), free.wait) for _ in range(dispatcher.pool.capacity)]
    try:
        until(lambda: all(each.running() for each in busy))
        yield
    finally:
        free.set()


class Gate:
    """Holds an uploaded agent that has `line` in its code, in the middle of its turn and in whichever process.

    It is a file, since the sandbox lets an agent see a file's size. An empty file is an open gate.
    """

    def __init__(self, folder):
        self._file = folder / "gate"
        self._file.touch()
        size = f"os.path.getsize({str(self._file)!r})"
        self.line = f"came_at = {size}\n        while 0 < came_at == {size}: time.sleep(0.01)"

    @contextmanager
    def closed(self):
        self._let_waiting_pass()
        try:
            yield
        finally:
            self._file.write_bytes(b"")

    def let_pass_until(self, condition):
        """Only those that are waiting pass between two looks, so a run can't get far beyond the condition."""
        return until(lambda: condition() or self._let_waiting_pass())

    def _let_waiting_pass(self):
        with self._file.open("ab") as file:
            file.write(b".")
