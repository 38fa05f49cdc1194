"""The stand-in for the sandbox on a machine that has none: a fresh process for each game, which watches itself."""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from agent_sdk.agents.faults import Fault
from agent_sdk.agents.loader import AgentFile
from agent_sdk.agents.player import Move, Player
from agent_sdk.core.errors import ArenaError
from agent_sdk.core.plain import Plain
from agent_sdk.core.seeding import seed_globals
from agent_sdk.games.origins import Origin
from agent_sdk.games.registry import kind_named, open_origin
from server.cli.student.laptop.test.agent_process import AgentProcess, ParentPipes
from server.cli.student.laptop.test.deeds import Lookout, own_line
from server.cli.student.laptop.test.free_imports import import_libraries_of
from server.sandbox.protocol import ONE_THREAD
from server.store.played import Used

_START_SECONDS = 60.0
_GRACE_SECONDS = 2.0


class WatchedSeat:
    """`opening` holds the folder, the game's origin and the limits, beside what a hosted seat is told."""

    name = None
    output = ""
    used = Used(0.0)

    def __init__(self, opening: Plain, plain: Callable[[Any], Plain]) -> None:
        self._opening, self._plain = opening, plain
        self._child = AgentProcess("watched", "the trial's process", silent=True, environment=ONE_THREAD)
        self._child.send(**opening)
        self._ready = self._ended = False

    def close(self) -> None:
        self._child.close()

    def act(self, observation: Any) -> Move:
        if not self._ready:
            self._ready = self._child.receive(_START_SECONDS)["ready"]
        reply = self._ask(observation=self._plain(observation))
        self._ended = reply.fault is not None and reply.fault.kind != "invalid"
        return reply

    def finish(self, observation: Any) -> None:
        if self._ready and not self._ended:
            self._ask(last=self._plain(observation))

    def locate(self) -> None:
        """The child has named the line."""

    def _ask(self, **question: Plain) -> Move:
        self._child.send(**question)
        try:
            answer = self._child.receive(self._opening["wall_seconds"] + _GRACE_SECONDS)
        except ArenaError:
            if (code := self._child.exit_code) is not None:
                return Move(None, Fault("exit", f"the agent's process exited with code {code}"))
            return Move(None, Fault("timeout", "the agent passed its limit of time a game"))
        return Move(answer["action"], answer["fault"] and Fault(**answer["fault"]))


class _Meter:
    """The agent's time in this game. The lock keeps a turn from being answered twice."""

    def __init__(self, parent: ParentPipes, folder: Path, cpu_seconds: float, wall_seconds: float) -> None:
        self._parent, self._folder = parent, folder
        self._cpu_limit, self._wall_limit = cpu_seconds, wall_seconds
        self._cpu_before, self._waited = time.process_time(), 0.0
        self._since: float | None = None
        self._lock = threading.Lock()
        threading.Thread(target=self._watch, args=(threading.get_ident(),), daemon=True).start()

    def begin_turn(self) -> None:
        self._since = time.monotonic()

    def answer(self, reply: Move) -> None:
        with self._lock:
            fault = self._overrun(None) or reply.fault
            self._waited, self._since = self._waited + time.monotonic() - (self._since or 0), None
            self._parent.report(action=reply.action if fault is reply.fault else None, fault=fault and asdict(fault))

    def _overrun(self, where: str | None) -> Fault | None:
        if self._since is None:
            return None
        if time.process_time() - self._cpu_before > self._cpu_limit:
            limit = f"{self._cpu_limit:g} s of CPU a game, imports included"
        elif self._waited + time.monotonic() - self._since > self._wall_limit:
            limit = f"{self._wall_limit:g} s of waiting a game"
        else:
            return None
        return Fault("timeout", f"the agent passed its limit of {limit}", where)

    def _watch(self, main: int) -> None:
        while True:
            time.sleep(0.02)
            with self._lock:
                if fault := self._overrun(own_line(sys._current_frames().get(main), self._folder)):
                    self._parent.report(action=None, fault=asdict(fault))
                    os._exit(0)


def _serve(parent: ParentPipes) -> None:
    opening = parent.order()
    if opening["origin"]:
        open_origin(Origin(*opening["origin"]))
    kind, folder = kind_named(opening["terms"]["kind"]), Path(opening["folder"])
    file, _, class_name = opening["main"].partition(":")
    import_libraries_of(folder / file)
    os.chdir(folder)
    tempfile.tempdir = str(folder)  # or its search for a usable folder would hide the refusal
    for name in set(os.environ) - {"SYSTEMROOT", *ONE_THREAD}:
        del os.environ[name]
    seed_globals(opening["seed"])
    agent = AgentFile(folder / file, class_name or None, keep_state=True)
    player = Player(kind, agent, opening["seed"], opening["terms"]["settings"])
    Lookout(folder, lambda _: None, refusing=True).start()
    meter = _Meter(parent, folder, opening["cpu_seconds"], opening["wall_seconds"])
    parent.report(ready=True)
    while True:
        question = parent.order()
        meter.begin_turn()
        if "last" in question:
            player.finish(kind.load_observation(question["last"]))
            meter.answer(Move())
        else:
            meter.answer(player.answer(question["observation"]))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        _serve(ParentPipes())
    os._exit(0)
