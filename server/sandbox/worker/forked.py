"""An agent's process as a helper forks it. Nothing here ever blocks on the agent."""

import os
import select
import signal
from contextlib import suppress
from pathlib import Path

from server.sandbox.linux.meter import Meter
from server.sandbox.worker.helper import Helper
from server.sandbox.worker.seat_process import CHUNK_BYTES, TICK_MS, Ended, SeatProcess


class ForkedProcess(SeatProcess):
    meter: Meter

    def __init__(self, helper: Helper, folder: Path, cpu_seconds: float, memory_mb: int) -> None:
        super().__init__()
        self._helper = helper
        self._unsent = b""
        self._paused = self._reaped = self._closed = False
        their_questions, self._questions = os.pipe()
        self._answers, their_answers = os.pipe()
        self._prints, their_prints = os.pipe()
        ours, theirs = (self._questions, self._answers, self._prints), (their_questions, their_answers, their_prints)
        try:
            self.pid = helper.fork(theirs, folder, cpu_seconds, memory_mb)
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
        self.meter = Meter(self.pid)

    def send(self, line: bytes) -> None:
        self._unsent = line
        if self._paused:
            self._paused = False
            self._signal(signal.SIGCONT)

    def pause(self) -> None:
        if not self._paused:
            self._paused = True
            self._signal(signal.SIGSTOP)

    def interrupt(self) -> None:
        self._signal(signal.SIGUSR1)

    def exit_code(self) -> int | None:
        code = self._helper.exit_code(self.pid)
        self._reaped = code is not None
        return code

    def take_printed(self) -> str:
        if not self._closed:
            self._read_prints()
        return super().take_printed()

    def close(self) -> None:
        self._closed = True
        if not self._reaped:
            self._signal(signal.SIGKILL)
            self._helper.done_with(self.pid)
        self.meter.close()
        self._read_prints()
        for pipe in (self._questions, self._answers, self._prints):
            os.close(pipe)

    def _signal(self, number: int) -> None:
        if not self._reaped:  # after that, its id may belong to another process
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def _read_prints(self) -> bool:
        """Returns whether more may come."""
        try:
            chunk = os.read(self._prints, CHUNK_BYTES)
        except BlockingIOError:
            return True
        self.printed.add(chunk)
        return bool(chunk)

    def _read(self) -> bytes:
        if self._unsent:
            with suppress(BlockingIOError, BrokenPipeError):
                self._unsent = self._unsent[os.write(self._questions, self._unsent) :]
        chunk = b""
        for pipe, _ in self._poll.poll(1 if self._unsent else TICK_MS):
            if pipe == self._prints:
                if not self._read_prints():
                    self._poll.unregister(pipe)
            elif not (chunk := os.read(pipe, CHUNK_BYTES)):
                raise Ended
        return chunk
