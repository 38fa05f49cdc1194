"""Interrupts an agent that is stuck in this process, so that its owner learns the line."""

import signal
import sys
import threading
import time
from types import FrameType
from typing import Any, Self

from agent_sdk.agents.faults import OutOfTime
from agent_sdk.agents.loader import AgentFile
from agent_sdk.agents.player import Player

_ENTRIES = (Player.act.__code__, Player.sit.__code__, AgentFile.load.__code__)
_TICK = 0.05
_AGAIN = 0.5  # for an agent that swallows the first interruption


def interrupt_main_thread() -> None:
    """With SIGINT, the one signal that wakes a sleeping thread on every system."""
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def _turn_in(frame: FrameType | None) -> FrameType | None:
    """The outermost call into an agent on this stack; an agent may itself simulate others."""
    turn = None
    while frame is not None:
        if frame.f_code in _ENTRIES:
            turn = frame
        frame = frame.f_back
    return turn


class Watchdog:
    """Samples the main thread's stack, so that a turn costs nothing to time. Off the main thread it does nothing."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds = seconds
        self._stuck: FrameType | None = None
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, args=(threading.get_ident(),), daemon=True)
        self._previous: Any = None

    def __enter__(self) -> Self:
        if (
            self.seconds is not None
            and sys.gettrace() is None
            and threading.current_thread() is threading.main_thread()
        ):
            self._previous = signal.signal(signal.SIGINT, self._interrupted)
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._thread.ident is not None:
            self._done.set()
            self._thread.join()
            signal.signal(signal.SIGINT, self._previous)

    def _interrupted(self, number: int, frame: FrameType | None) -> None:
        stuck, self._stuck = self._stuck, None
        if stuck is None:
            if callable(self._previous):
                self._previous(number, frame)
        elif sys.gettrace() is not None:  # a debugger may pause for as long as it likes
            self._done.set()
        elif _turn_in(frame) is stuck and frame is not stuck:
            doing = "over one turn" if stuck.f_code is _ENTRIES[0] else "to load"
            raise OutOfTime(f"the agent took more than {self.seconds:g} seconds {doing}")

    def _watch(self, main: int) -> None:
        watched, since = None, 0.0
        while not self._done.wait(_TICK):
            turn, now = _turn_in(sys._current_frames().get(main)), time.monotonic()
            if turn is not watched:
                watched, since = turn, now
            elif turn is not None and self.seconds is not None and now - since > self.seconds:
                self._stuck = turn
                since += _AGAIN
                interrupt_main_thread()
