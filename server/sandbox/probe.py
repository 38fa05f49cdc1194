"""Tries each guard with a small agent, against a file and a listener made for the purpose."""

import json
import os
import socket
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agent_sdk.agents.faults import Fault
from agent_sdk.agents.samples import house_bots
from agent_sdk.games.registry import BUILT_IN, named_game
from agent_sdk.tournament.dealing import Fixture
from server.sandbox.archive import pack
from server.sandbox.errors import PlatformError
from server.sandbox.support import SandboxOptions
from server.sandbox.worker.batch import play_on
from server.sandbox.worker.jobs import Code, GameJob, Seating, pack_game
from server.sandbox.worker.launcher import Launcher
from server.sandbox.worker.seat import SeatLimits

_ATTEMPTS = """
import ctypes, json, os, socket, sys

def fails(attempt):
    try:
        attempt()
    except (PermissionError, MemoryError):
        return True
    return False

def is_open(descriptor):
    try:
        return bool(os.fstat(descriptor))
    except OSError:
        return False

print(json.dumps({{
    "reads no other file": fails(lambda: open({secret!r}).close()),
    "can't list the data folder": fails(lambda: os.listdir({data!r})),
    "writes nowhere": fails(lambda: open("written", "w").close()),
    "opens no socket": fails(lambda: socket.socket().connect(("127.0.0.1", {port}))),
    "starts no process": fails(lambda: os.fork() or os._exit(0)),
    "signals no other process": fails(lambda: os.kill({pid}, 0)),
    "has no capabilities": fails(lambda: os.stat({locked!r})),
    "has an empty environment": not os.environ,
    "inherits no descriptor": not any(map(is_open, range(5, 64))),
    "has a memory cap": fails(lambda: bytes(256 * 2**20)),
}}))
"""

_SPIN = "import time\nwhile time.process_time() < 1: pass"
_SLEEP = "import time\ntime.sleep(2)"


def _try(launcher: Launcher, source: str, limits: SeatLimits) -> tuple[Fault | None, str]:
    """Every probe does its work as it is imported."""
    game = named_game(BUILT_IN[0].kind)
    bots = [bot.name for bot in house_bots(game, game.players - 1)]
    fixture = Fixture(0, "0", tuple(range(game.players)), "0")
    archives = {source: pack({"agent.py": source.encode()})}
    seating = Seating(fixture, [Code(source, "agent.py"), *bots], ["probe", *bots])
    outcomes = play_on(launcher, GameJob(pack_game(game), [seating], limits, archives=archives))
    assert isinstance(outcomes, list)
    return outcomes[0].played.feedback[0]


_proven: set[SandboxOptions] = set()


def child_problem(options: SandboxOptions) -> str | None:
    """Why an agent's process can't start here, from trying one."""
    if options not in _proven:
        try:
            with Launcher(replace(options, rehearse=False)) as launcher:
                fault, output = _try(launcher, "print('ran')", SeatLimits(cpu_seconds=10, wall_seconds=30))
        except (PlatformError, OSError) as error:
            return str(error)
        if "ran" not in output:
            return f"a trial agent didn't run: {fault}"
        _proven.add(options)
    return None


def probe_guards(options: SandboxOptions, data: Path) -> Iterator[tuple[str, bool]]:
    """Each guard, and whether it held."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        socket.create_server(("127.0.0.1", 0)) as listener,
        Launcher(options) as launcher,
    ):
        secret, locked = Path(scratch, "secret"), Path(scratch, "locked")
        secret.write_text("secret")
        locked.mkdir()
        (locked / "file").touch()
        locked.chmod(0)  # only a capability gets past this
        source = _ATTEMPTS.format(
            secret=str(secret),
            data=str(data.absolute() if data.is_dir() else scratch),
            locked=str(locked / "file"),
            port=listener.getsockname()[1],
            pid=os.getpid(),
        )
        _, output = _try(launcher, source, SeatLimits(memory_mb=64))
        locked.chmod(0o700)
        yield from json.loads(output or '{"runs an agent": false}').items()
        for guard, source, limits in (
            ("has a CPU limit", _SPIN, SeatLimits(cpu_seconds=0.1)),
            ("has a wall limit", _SLEEP, SeatLimits(wall_seconds=0.1)),
        ):
            fault, _ = _try(launcher, source, limits)
            yield guard, fault is not None and fault.kind == "timeout"
