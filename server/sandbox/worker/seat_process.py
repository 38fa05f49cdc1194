"""What a hosted seat needs of its agent's process, however that was started."""

from abc import ABC, abstractmethod
from typing import Protocol

from agent_sdk.core.text import printable

OUTPUT_BYTES = 16_000
"""Of what an agent prints in a game, this much is kept: half from the start and half from the end."""
TICK_MS = 20
CHUNK_BYTES = 1 << 16  # all that a pipe holds


class Ended(Exception):
    """The process closed the pipe on which it answers."""


class Printed:
    """The start and the end of what an agent has printed."""

    def __init__(self) -> None:
        self._head = self._tail = b""
        self._total = 0

    def add(self, chunk: bytes) -> None:
        self._total += len(chunk)
        room = OUTPUT_BYTES // 2 - len(self._head)
        self._head += chunk[:room]
        self._tail = (self._tail + chunk[room:])[-OUTPUT_BYTES // 2 :]

    def __str__(self) -> str:
        dropped = self._total - len(self._head) - len(self._tail)
        gap = f"\n[... {dropped:,} bytes left out ...]\n".encode() if dropped else b""
        return printable((self._head + gap + self._tail).decode(errors="replace"))


class ProcessMeter(Protocol):
    def cpu_seconds(self) -> float: ...

    def threads(self) -> int: ...

    def longest_queued_seconds(self) -> float: ...

    def own_bytes(self) -> int: ...


class SeatProcess(ABC):
    """It has three pipes: questions, answers and prints."""

    meter: ProcessMeter

    def __init__(self) -> None:
        self.printed = Printed()
        self.received = b""
        """The part of its answers that no caller has taken yet."""

    def next_line(self) -> bytes | None:
        """Waits for up to one tick. Returns a line once there is one, or raises `Ended`."""
        if b"\n" not in self.received:
            self.received += self._read()
        line, whole, rest = self.received.partition(b"\n")
        if not whole:
            return None
        self.received = rest
        return line

    def take_printed(self) -> str:
        """What it has printed since this was last called."""
        printed, self.printed = self.printed, Printed()
        return str(printed)

    @abstractmethod
    def _read(self) -> bytes:
        """Whatever arrives on the pipe of answers within one tick."""

    @abstractmethod
    def send(self, line: bytes) -> None: ...

    @abstractmethod
    def pause(self) -> None:
        """Keep it from computing until it is next sent a line."""

    @abstractmethod
    def interrupt(self) -> None:
        """Raise `OutOfTime` in the agent, so that its answer names the line where it was."""

    @abstractmethod
    def exit_code(self) -> int | None:
        """Negative for a signal; None if it still lives a second later."""

    @abstractmethod
    def close(self) -> None:
        """End it, and take in its last prints."""
