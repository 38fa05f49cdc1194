"""Keeps half-sent requests from using up the server's descriptors. uvicorn would wait for them for ever."""

import asyncio
from contextlib import suppress
from typing import Any

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

WINDOW_SECONDS = 10.0
_LEAST_BYTES = 5_000  # in each window, until the request is whole
_WANTED_DESCRIPTORS = 65_536
_OTHER_DESCRIPTORS = 256  # for the database, workers and files


def raise_descriptor_limit() -> int:
    """Returns how many connections there is room for."""
    try:
        import resource
    except ImportError:  # on Windows
        return _WANTED_DESCRIPTORS
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _WANTED_DESCRIPTORS)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):  # macOS has a lower ceiling of its own
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    soft = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return max(soft - _OTHER_DESCRIPTORS, soft // 2) if soft > 0 else _WANTED_DESCRIPTORS


def guarded_protocol(room: int) -> type[H11Protocol]:
    unfinished: dict[H11Protocol, asyncio.TimerHandle] = {}  # the longest without progress first

    class Guarded(H11Protocol):
        _bytes = 0

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            if len(self.connections) > room and unfinished:
                oldest = next(iter(unfinished))
                unfinished.pop(oldest).cancel()
                oldest.transport.abort()
            self._watch()

        def connection_lost(self, exc: Exception | None) -> None:
            self._forget()
            super().connection_lost(exc)

        def data_received(self, data: bytes) -> None:
            self._bytes += len(data)
            super().data_received(data)

        def handle_events(self) -> None:
            super().handle_events()
            if self.conn.their_state not in (h11.IDLE, h11.SEND_BODY):
                self._forget()
            elif self not in unfinished and self.timeout_keep_alive_task is None:  # which covers the quiet between two
                self._watch()

        def _watch(self) -> None:
            self._bytes = 0
            unfinished[self] = self.loop.call_later(WINDOW_SECONDS, self._judge)

        def _forget(self) -> None:
            if timer := unfinished.pop(self, None):
                timer.cancel()

        def _judge(self) -> None:
            self._forget()
            if self._bytes >= _LEAST_BYTES or self.flow.read_paused:  # paused, it is the server that is slow
                self._watch()
            else:
                self.transport.abort()

    return Guarded
