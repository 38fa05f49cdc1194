"""A hosted seat: one child process, watched from outside."""

import json
import os
import select
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from agent_sdk.agents.faults import Fault
from agent_sdk.agents.player import Reply
from agent_sdk.core.plain import Plain
from agent_sdk.core.text import one_line, printable
from server.sandbox.errors import Crowded, PlatformError
from server.sandbox.linux import meter
from server.sandbox.linux.memory import MB
from server.sandbox.protocol import READY
from server.sandbox.worker.launcher import Launcher
from server.sandbox.worker.room import Watch
from server.store.played import Used

OUTPUT_BYTES = 16_000
"""Of what an agent prints in a game, this much is kept: half from the start and half from the end."""

MAX_THREADS = 64
"""Counted from outside, because RLIMIT_NPROC doesn't bind root."""

_ANSWER_BYTES = 2_000_000
_TICK_MS = 20
_START_SECONDS = 60.0
_LAST_WORDS_SECONDS = 0.25


@dataclass(frozen=True)
class SeatLimits:
    cpu_seconds: float = 1.0
    wall_seconds: float = 5.0
    memory_mb: int = 1024


class _Answer(BaseModel):
    action: Any
    fault: Fault | None
    name: str | None = None


class _Ended(Exception):
    """The child closed its end of the pipe."""


class HostedSeat:
    def __init__(
        self,
        launcher: Launcher,
        folder: Path,
        limits: SeatLimits,
        watch: Watch,
        opening: Plain,
        plain: Callable[[Any], Plain],
    ) -> None:
        """`opening` goes with the first question, and `plain` makes an observation ready for the pipe."""
        self._opening, self._plain = opening, plain
        self.name: str | None = None
        self._launcher = launcher
        self._limits = limits
        self._unsent = self._received = self._head = self._tail = b""
        self._printed = 0
        self._own_seconds = self._queued = 0.0
        self._cpu_before: float | None = None
        self._reaped = self._closed = False
        self._watch = watch
        self._evicted: Fault | None = None
        self._bytes_before, self._most_mb, self._cpu = 0, 0.0, 0.0
        their_questions, self._questions = os.pipe()
        self._answers, their_answers = os.pipe()
        self._prints, their_prints = os.pipe()
        ours, theirs = (self._questions, self._answers, self._prints), (their_questions, their_answers, their_prints)
        try:
            self.pid = launcher.fork(theirs, folder, limits.cpu_seconds, limits.memory_mb)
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

    @property
    def output(self) -> str:
        dropped = self._printed - len(self._head) - len(self._tail)
        gap = f"\n[... {dropped:,} bytes left out ...]\n".encode() if dropped else b""
        return printable((self._head + gap + self._tail).decode(errors="replace"))

    @property
    def used(self) -> Used:
        return Used(self._own_seconds, self._cpu, self._most_mb)

    def memory_mb(self) -> float:
        size = 0.0 if self._closed else max(0, meter.own_bytes(self.pid) - self._bytes_before) / MB
        self._most_mb = max(self._most_mb, size)
        return size

    def evict(self, fault: Fault) -> None:
        """End it now. The fault is its answer to this turn, or to its next."""
        self._evicted = fault
        self.close()

    def close(self) -> None:
        if self._closed:
            return
        if self._cpu_before is not None and not self._reaped:
            self.memory_mb()
        self._closed = True
        if not self._reaped:
            self._signal(signal.SIGKILL)
            self._launcher.done_with(self.pid)
        self._read_prints()
        for pipe in (self._questions, self._answers, self._prints):
            os.close(pipe)

    def act(self, observation: Any) -> Reply:
        reply = Reply(*self._ask({"observation": self._plain(observation)}))
        if reply.fault and reply.fault.kind != "invalid":
            self.close()
        return reply

    def finish(self, observation: Any) -> None:
        """The scores are final by now, so whatever happens costs nothing."""
        if self._cpu_before is not None:
            with suppress(PlatformError):
                self._ask({"last": self._plain(observation)})

    def locate(self) -> None:
        """The child has checked the action too, and named the line."""

    def _ask(self, question: Plain) -> tuple[Plain, Fault | None]:
        """The agent runs only during this call."""
        if self._evicted:
            return None, self._evicted
        if self._cpu_before is None:
            self._await_confinement()
            question |= self._opening
        self._unsent = json.dumps(question).encode() + b"\n"
        self._signal(signal.SIGCONT)
        try:
            return self._await_answer()
        except _Ended:
            return None, self._why_it_ended()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, number)

    def _read_prints(self) -> bool:
        """Returns whether more may come."""
        try:
            chunk = os.read(self._prints, 1 << 20)
        except BlockingIOError:
            return True
        self._printed += len(chunk)
        room = OUTPUT_BYTES // 2 - len(self._head)
        self._head += chunk[:room]
        self._tail = (self._tail + chunk[room:])[-OUTPUT_BYTES // 2 :]
        return bool(chunk)

    def _pump(self) -> bytes | None:
        """Move bytes for up to one tick, without ever blocking on the child. Returns a line once there is one."""
        if self._unsent:
            with suppress(BlockingIOError, BrokenPipeError):
                self._unsent = self._unsent[os.write(self._questions, self._unsent) :]
        if b"\n" not in self._received:
            for pipe, _ in self._poll.poll(1 if self._unsent else _TICK_MS):
                if pipe == self._prints:
                    if not self._read_prints():
                        self._poll.unregister(pipe)
                elif chunk := os.read(pipe, 1 << 16):
                    self._received += chunk
                else:
                    raise _Ended
        if b"\n" not in self._received:
            return None
        line, _, self._received = self._received.partition(b"\n")
        return line

    def _await_confinement(self) -> None:
        deadline, line = time.monotonic() + _START_SECONDS, None
        with suppress(_Ended):
            while line is None and time.monotonic() < deadline:
                line = self._pump()
        if line != READY:
            self._read_prints()
            raise PlatformError(f"an agent's process couldn't be confined: {one_line(self.output, 200) or 'it died'}")
        self._cpu_before, self._bytes_before = meter.cpu_seconds(self.pid), meter.own_bytes(self.pid)
        self._watch.seats.append(self)

    def _clock(self) -> float:
        """Stands still while the child, or this thread, waits for a core: a busy machine is not the agent's doing."""
        self._queued = max(self._queued, meter.longest_queued_seconds(self.pid))  # a thread's figure ends with it
        return time.monotonic() - self._queued - meter.queued_seconds("thread-self")

    def _overrun(self) -> Fault | None:
        limits = self._limits
        self._cpu = meter.cpu_seconds(self.pid) - (self._cpu_before or 0)
        if self._cpu > limits.cpu_seconds:
            return Fault(
                "timeout", f"the agent passed its limit of {limits.cpu_seconds:g} s of CPU a game, imports included"
            )
        if self._own_seconds > limits.wall_seconds:
            return Fault("timeout", f"the agent passed its limit of {limits.wall_seconds:g} s of waiting a game")
        if meter.threads(self.pid) > MAX_THREADS:
            return Fault("limit", f"the agent passed the limit of {MAX_THREADS} threads")
        if len(self._received) > _ANSWER_BYTES:
            return Fault("limit", f"the agent's answer passed the limit of {_ANSWER_BYTES // 10**6} MB")
        return None

    def _await_answer(self) -> tuple[Plain, Fault | None]:
        before, started = self._own_seconds, self._clock()
        while True:
            line = self._pump()
            self._own_seconds = before + max(0.0, self._clock() - started)
            if fault := self._overrun():
                return None, self._located(fault) if line is None and fault.kind == "timeout" else fault
            self._watch.look()
            if self._evicted:
                return None, self._evicted
            if line is not None:
                self._signal(signal.SIGSTOP)  # its threads must not run between its turns
                reply = _parse(line)
                self.name = self.name or reply.name
                return reply.action, reply.fault

    def _located(self, fault: Fault) -> Fault:
        """Ask the agent, briefly, on which line it is."""
        self._signal(signal.SIGUSR1)
        deadline = self._clock() + _LAST_WORDS_SECONDS
        with suppress(_Ended):
            while self._clock() < deadline and len(self._received) <= _ANSWER_BYTES:
                if (line := self._pump()) is not None and (own := _parse(line).fault):
                    story = own.traceback and own.traceback.rstrip().rpartition("\n")[0]
                    return replace(fault, where=own.where, traceback=story)
        return fault

    def _why_it_ended(self) -> Fault:
        overrun = self._overrun()
        code = self._launcher.exit_code(self.pid)
        self._reaped = code is not None
        if overrun:
            return overrun
        if code is None:
            return Fault("exit", "the agent closed the pipe on which it answers")
        if -code in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
            # A confined agent can't send these, not even to itself.
            raise Crowded("an agent's process was killed from outside; the machine may be short of memory")
        if -code in (signal.SIGABRT, signal.SIGSYS):  # the seccomp filter turns the first into the second
            return Fault("exit", "the agent, or a library that it uses, called abort() (signal SIGABRT)")
        how = f"exited with code {code}" if code >= 0 else f"was ended by a signal ({signal.strsignal(-code)})"
        return Fault("exit", f"the agent's process {how}")


def _parse(line: bytes) -> _Answer:
    try:
        return _Answer.model_validate_json(line)
    except ValidationError:
        return _Answer(action=None, fault=Fault("exception", "the agent wrote to the pipe that carries its answers"))
