"""The three pipes to an agent's process: questions, answers and prints. Nothing here ever blocks on the agent."""

import os
import select
from collections.abc import Callable, Sequence

from agent_sdk.core.text import printable

OUTPUT_BYTES = 16_000
"""Of what an agent prints in a game, this much is kept: half from the start and half from the end."""
TICK_MS = 20


class Ended(Exception):
    """The child closed its end of the pipe."""


class Pipes:
    def __init__(self, fork: Callable[[Sequence[int]], int]) -> None:
        """`fork` makes the process, given its ends."""
        self.unsent = self.received = self._head = self._tail = b""
        self._printed = 0
        their_questions, self._questions = os.pipe()
        self._answers, their_answers = os.pipe()
        self._prints, their_prints = os.pipe()
        ours, theirs = (self._questions, self._answers, self._prints), (their_questions, their_answers, their_prints)
        try:
            self.pid = fork(theirs)
        except BaseException:
            for pipe in ours:
                os.close(pipe)
            raise
        finally:
            for pipe in theirs:
                os.close(pipe)
        for pipe in ours:
            os.set_blocking(pipe, False)
        self._poll = select.poll()
        self._poll.register(self._answers, select.POLLIN)
        self._poll.register(self._prints, select.POLLIN)

    def close(self) -> None:
        self.read_prints()
        for pipe in (self._questions, self._answers, self._prints):
            os.close(pipe)

    @property
    def output(self) -> str:
        dropped = self._printed - len(self._head) - len(self._tail)
        gap = f"\n[... {dropped:,} bytes left out ...]\n".encode() if dropped else b""
        return printable((self._head + gap + self._tail).decode(errors="replace"))

    def read_prints(self) -> bool:
        """Returns whether more may come."""
        try:
            chunk = os.read(self._prints, 1 << 16)  # all that a pipe holds
        except BlockingIOError:
            return True
        self._printed += len(chunk)
        room = OUTPUT_BYTES // 2 - len(self._head)
        self._head += chunk[:room]
        self._tail = (self._tail + chunk[room:])[-OUTPUT_BYTES // 2 :]
        return bool(chunk)

    def pump(self) -> bytes | None:
        """Move bytes for up to one tick. Returns a line once there is one."""
        if self.unsent:
            try:  # noqa: SIM105 (this runs in every turn)
                self.unsent = self.unsent[os.write(self._questions, self.unsent) :]
            except (BlockingIOError, BrokenPipeError):
                pass
        if b"\n" not in self.received:
            for pipe, _ in self._poll.poll(1 if self.unsent else TICK_MS):
                if pipe == self._prints:
                    if not self.read_prints():
                        self._poll.unregister(pipe)
                elif chunk := os.read(pipe, 1 << 16):
                    self.received += chunk
                else:
                    raise Ended
        line, whole, rest = self.received.partition(b"\n")
        if not whole:
            return None
        self.received = rest
        return line
