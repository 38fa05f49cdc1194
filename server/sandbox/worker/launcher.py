"""A worker's side of the sandbox: its helpers, and its unpacked submissions."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any, Self

from agent_sdk.games.origins import Origin
from server.sandbox.errors import PlatformError
from server.sandbox.protocol import ONE_THREAD
from server.sandbox.support import SandboxOptions
from server.sandbox.worker.unpacked import UnpackedSubmissions

_HELPER = ("-m", "server.sandbox.child.helper")
_ENVIRONMENT = ONE_THREAD | {
    "MALLOC_ARENA_MAX": "1",  # each further arena reserves 64 MB of an agent's memory
    "PYTHONHASHSEED": "0",
    "JOBLIB_MULTIPROCESSING": "0",  # a preloaded joblib would find that it can start processes, which agents can't
}


class Helper:
    """The worker's end of one helper process."""

    def __init__(self, unpacked: Path, options: SandboxOptions, game: Origin | None, libraries: Sequence[str]) -> None:
        self._done_with: list[int] = []
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(120)
        order = {
            "channel": theirs.fileno(),
            "unpacked": str(unpacked),
            "unsafe": options.unsafe,
            "game": game and astuple(game),
            "preload": options.preload,
            "libraries": libraries,
            "rehearse": options.rehearse,
        }
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-B", "-X", "utf8", *_HELPER, json.dumps(order)],
                env=_ENVIRONMENT | {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # so that Ctrl-C at the server's terminal doesn't reach agents
            )
        try:
            if problem := self._reply():
                raise PlatformError(f"the sandbox can't start: {problem}")
        except PlatformError:
            self.close()
            raise

    def close(self) -> None:
        self._channel.close()
        self.process.kill()
        self.process.wait()

    def _reply(self) -> Any:
        try:
            return json.loads(self._channel.recv(65_536))
        except (OSError, ValueError):
            raise PlatformError("the sandbox's helper process died") from None

    def _ask(self, pipes: Sequence[int] = (), **request: Any) -> Any:
        message, self._done_with = json.dumps(request | {"done_with": self._done_with}).encode(), []
        try:
            socket.send_fds(self._channel, [message], pipes)
        except OSError:
            raise PlatformError("the sandbox's helper process died") from None
        return self._reply()

    def fork(self, pipes: Sequence[int], folder: Path, cpu_seconds: float, memory_mb: int) -> int:
        if sys.platform == "linux":  # the child then runs on the cores of this thread's table
            with suppress(ProcessLookupError):
                os.sched_setaffinity(self.process.pid, os.sched_getaffinity(0))
        return int(self._ask(pipes, folder=str(folder), cpu_seconds=cpu_seconds, memory_mb=memory_mb))

    def exit_code(self, pid: int) -> int | None:
        """Reaps the child if it has ended. Negative for a signal; None if it lives on."""
        code: int | None = self._ask(exit_code_of=pid)
        return code

    def done_with(self, pid: int) -> None:
        self._done_with.append(pid)


class Launcher:
    """For one thread at a time."""

    def __init__(self, options: SandboxOptions, game: Origin | None = None) -> None:
        """It serves the built-in games, or one outside game, whose module then hides no other game's agent's."""
        self.unpacked = UnpackedSubmissions(options.libraries)
        self._options, self._game = options, game
        self._helpers: dict[tuple[str, ...], Helper] = {}
        try:
            self.helper(())
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for helper in self._helpers.values():
            helper.close()
        self.unpacked.close()

    def helper(self, libraries: tuple[str, ...]) -> Helper:
        """A large helper forks slowly, so agents that need no library get a small one."""
        if libraries not in self._helpers:
            self._helpers[libraries] = Helper(self.unpacked.path, self._options, self._game, libraries)
        return self._helpers[libraries]
