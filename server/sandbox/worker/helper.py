"""The worker's end of a helper process. The other end is `child/helper.py`."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_sdk.games.origins import Origin
from server.sandbox.errors import PlatformError
from server.sandbox.protocol import ENVIRONMENT, PYTHON_OPTIONS
from server.sandbox.support import SandboxOptions

_HELPER = ("-m", "server.sandbox.child.helper")


class Helper:
    def __init__(self, unpacked: Path, options: SandboxOptions, game: Origin | None, libraries: Sequence[str]) -> None:
        self._done_with: list[int] = []
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(120)
        order = {
            "channel": theirs.fileno(),
            "unpacked": str(unpacked),
            "unsafe": options.unsafe,
            "game": game and game.address,
            "preload": options.preload,
            "libraries": libraries,
            "rehearse": options.rehearse,
        }
        with theirs, tempfile.TemporaryFile(dir=unpacked) as source:
            source.write((game and game.source) or b"")
            source.seek(0)
            order["source"] = source.fileno()
            self.process = subprocess.Popen(
                [sys.executable, *PYTHON_OPTIONS, *_HELPER, json.dumps(order)],
                env=ENVIRONMENT | {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno(), source.fileno()],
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
