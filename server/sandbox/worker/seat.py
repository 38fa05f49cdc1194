"""A hosted seat: one child process, watched from outside."""

import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NotRequired

from pydantic import ValidationError
from pydantic_core import to_json
from typing_extensions import TypedDict

from agent_sdk.agents.faults import Fault
from agent_sdk.agents.player import Move
from agent_sdk.core.plain import Plain, adapter
from agent_sdk.core.text import one_line
from agent_sdk.referee.turns import TimeLimits
from server.sandbox.errors import Crowded, PlatformError
from server.sandbox.linux.memory import MB
from server.sandbox.protocol import READY
from server.sandbox.worker.memory_budget import GameMemoryMonitor
from server.sandbox.worker.seat_process import Ended, SeatProcess
from server.store.played import Used

MAX_THREADS = 64
"""Counted from outside, because RLIMIT_NPROC doesn't bind root."""
_ANSWER_BYTES = 2_000_000
_START_SECONDS = 60.0
_LOCATING_SECONDS = 0.25
_PAUSE_SECONDS = 0.5
"""A stall this long is a pause of the machine, not a hiccup of the worker."""
_GROWN_MB = 32
_FREE_WAIT_SECONDS = 0.02
"""A game's turns take a little longer than the agent computes, even if it never sleeps."""


@dataclass(frozen=True)
class SeatLimits(TimeLimits):
    cpu_seconds: float = 1.0
    wall_seconds: float = 5.0
    memory_mb: int = 1024


class _Answer(TypedDict):
    action: Any
    fault: Fault | None
    name: NotRequired[str]


def _parse(line: bytes) -> _Answer:
    try:
        answer: _Answer = adapter(_Answer).validator.validate_json(line)
    except ValidationError:
        return {"action": None, "fault": Fault("exception", "the agent wrote to the pipe that carries its answers")}
    return answer


class HostedSeat:
    """A process of one thread waits on its pipe between turns, so it is stopped only at the table's next look.

    Whatever it computes until then counts as its CPU time. One with more threads is stopped after every turn.
    """

    def __init__(
        self,
        process: SeatProcess,
        limits: SeatLimits,
        monitor: GameMemoryMonitor,
        opening: Plain,
        plain: Callable[[Any], Plain],
    ) -> None:
        """`opening` goes with the first question, and `plain` makes an observation ready for the pipe."""
        self._process, self._limits, self._monitor = process, limits, monitor
        self._opening, self._plain = opening, plain
        self.name: str | None = None
        self._meter = process.meter
        self._started = self._asked = self._faulted = self._machine_paused = self._exited = self._closed = False
        self.kept = False
        """Whether its process is from an earlier game."""
        self.out = False
        """Whether a fault has ended its game."""
        self._evicted: Fault | None = None
        self._cpu = self._cpu_before = self._cpu_in_pauses = 0.0
        self._threads = 1
        self._in_turns = 0.0
        """The time of its turns, by the table's clock."""
        self._queued = self._queued_before = 0.0
        self._bytes_before, self._most_mb = 0, 0.0

    def take_output(self) -> str:
        return self._process.take_printed()

    @property
    def used(self) -> Used:
        return Used(max(self._cpu, self._own_seconds), self._cpu, self._most_mb)

    @property
    def cost(self) -> float:
        """Its CPU time, with that of starting its process, and any time for which it held the table by sleeping."""
        asleep = max(0.0, self._own_seconds - self._cpu - _FREE_WAIT_SECONDS)
        return self._cpu + (0.0 if self.kept else self._cpu_before) + asleep

    def is_fit_to_keep(self) -> bool:
        """After its game: whether the process is much as a new one would be."""
        if self._closed or self._faulted or not self._started or self._process.received or self._meter.threads() != 1:
            return False
        self._count_queueing()
        if self._cpu > self._limits.cpu_seconds / 2:  # its libraries would be free next time, and hide a timeout
            return False
        return self.memory_mb() < min(_GROWN_MB, self._limits.memory_mb / 4)

    def pass_on(self, monitor: GameMemoryMonitor, opening: Plain, plain: Callable[[Any], Plain]) -> "HostedSeat":
        """A seat in the next game, which takes over the process. What that has computed since counts for that game."""
        seat = HostedSeat(self._process, self._limits, monitor, opening, plain)
        self._closed = seat.kept = True
        seat._start_metering(self._cpu_before + self._cpu, self._bytes_before)
        return seat

    def memory_mb(self) -> float:
        size = max(0, self._meter.own_bytes() - self._bytes_before) / MB
        self._most_mb = max(self._most_mb, size)
        return size

    def pause(self) -> None:
        if not self._closed:
            self._process.pause()

    def evict(self, fault: Fault) -> None:
        """End it now. The fault is its answer to this turn, or to its next."""
        self._evicted = fault
        self.close()

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        if self._started and not self._exited:
            self.memory_mb()
            self._count_queueing()
        self._process.close()

    def act(self, observation: Any) -> Move:
        reply = self._ask({"observation": self._plain(observation)})
        if reply.fault and reply.fault.kind != "invalid":
            self.out = True
            self.close()
        return reply

    def finish(self, observation: Any) -> None:
        """The scores are final by now, so whatever happens costs nothing."""
        if self._asked:
            try:
                self._ask({"last": self._plain(observation)})
            except PlatformError:
                self._faulted = True

    def compile(self) -> dict[str, str]:
        """Have the process compile its files, and not play. The result is empty if that passes a limit."""
        return self._ask({"compile": True}).action or {}

    def locate(self) -> None:
        """The child has checked the action too, and named the line."""

    def _ask(self, question: Plain) -> Move:
        if self._evicted:
            return Move(None, self._evicted)
        if not self._started:
            self._await_ready()
        if not self._asked:
            question, self._asked = question | self._opening, True
        self._process.send(to_json(question) + b"\n")
        try:
            move = self._await_answer()
        except Ended:
            move = Move(None, self._why_it_ended())
        if move.fault:
            self._faulted = True
        return move

    def _await_ready(self) -> None:
        clock = self._monitor.clock
        clock.beat()
        deadline, line = clock.at_beat + _START_SECONDS, None
        with suppress(Ended):
            while line is None and clock.at_beat < deadline:
                line = self._process.next_line()
                clock.beat()
        if line != READY:
            self.close()
            said = one_line(self.take_output(), 200)
            raise PlatformError(f"an agent's process couldn't be confined: {said or 'it died'}")
        self._start_metering(self._meter.cpu_seconds(), self._meter.own_bytes())

    def _start_metering(self, cpu_before: float, bytes_before: int) -> None:
        self._cpu_before, self._bytes_before = cpu_before, bytes_before
        self._queued = self._queued_before = self._meter.longest_queued_seconds()
        self._started = True
        self._monitor.seats.append(self)

    def _count_queueing(self) -> None:
        self._queued = max(self._queued, self._meter.longest_queued_seconds())  # a thread's figure ends with it

    @property
    def _own_seconds(self) -> float:
        """Without any wait for a core: a busy machine is not the agent's doing."""
        return self._in_turns - (self._queued - self._queued_before)

    def _overrun(self) -> Fault | None:
        """Charge it for the time since the last beat, and hold that against its limits."""
        limits, clock = self._limits, self._monitor.clock
        cpu, since = self._meter.cpu_seconds() - self._cpu_before, clock.at_beat
        was_paused, self._machine_paused = self._machine_paused, clock.beat() > _PAUSE_SECONDS
        if self._machine_paused or was_paused:  # the kernel may book the time a moment later
            self._cpu_in_pauses += cpu - self._cpu
        self._in_turns += clock.at_beat - since
        self._cpu, self._threads = cpu, self._meter.threads()
        if self._threads > 1 or self._own_seconds > limits.wall_seconds:  # only then can it matter
            self._count_queueing()
        # A virtual machine may book a pause as CPU time of whatever was running. But the agent may also have
        # computed while only its worker stood still, so the time is neither charged nor given away.
        if self._cpu - self._cpu_in_pauses <= limits.cpu_seconds < self._cpu:
            raise PlatformError("the machine stood still during a turn, so an agent's CPU time is unknown")
        if fault := limits.fault_for(self._cpu, self._own_seconds):
            return fault
        if self._most_mb > limits.memory_mb:  # on a server, the kernel has refused it that much before
            return Fault("limit", f"the agent passed its limit of {limits.memory_mb} MB of memory")
        if self._threads > MAX_THREADS:
            return Fault("limit", f"the agent passed the limit of {MAX_THREADS} threads")
        if len(self._process.received) > _ANSWER_BYTES:
            return Fault("limit", f"the agent's answer passed the limit of {_ANSWER_BYTES // 10**6} MB")
        return None

    def _await_answer(self) -> Move:
        monitor = self._monitor
        monitor.clock.beat()
        while True:
            line = self._process.next_line()
            if fault := self._overrun():
                return Move(None, self._located(fault) if line is None and fault.kind == "timeout" else fault)
            monitor.look(self)
            if self._evicted:
                return Move(None, self._evicted)
            if line is not None:
                if self._threads != 1:  # 0 where threads can't be counted
                    self.pause()
                answer = _parse(line)
                self.name = self.name or answer.get("name")
                return Move(answer["action"], answer["fault"])

    def _located(self, fault: Fault) -> Fault:
        """Ask the agent, briefly, on which line it is."""

        def clock() -> float:
            self._monitor.clock.beat()
            return self._monitor.clock.at_beat - self._meter.longest_queued_seconds()

        self._process.interrupt()
        deadline = clock() + _LOCATING_SECONDS
        with suppress(Ended):
            while clock() < deadline and len(self._process.received) <= _ANSWER_BYTES:
                if (line := self._process.next_line()) is not None and (own := _parse(line)["fault"]):
                    story = own.traceback and own.traceback.rstrip().rpartition("\n")[0]
                    return replace(fault, where=own.where, traceback=story)
        return fault

    def _why_it_ended(self) -> Fault:
        overrun = self._overrun()
        code = self._process.exit_code()
        self._exited = code is not None
        if overrun:
            return overrun
        if code is None:
            return Fault("exit", "the agent closed the pipe on which it answers")
        if code >= 0:
            return Fault("exit", f"the agent's process exited with code {code}")
        if -code in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
            # A confined agent can't send these, not even to itself.
            raise Crowded("an agent's process was killed from outside; the machine may be short of memory")
        if -code in (signal.SIGABRT, signal.SIGSYS):  # the seccomp filter turns the first into the second
            return Fault("exit", "the agent, or a library that it uses, called abort() (signal SIGABRT)")
        return Fault("exit", f"the agent's process was ended by a signal ({signal.strsignal(-code)})")
