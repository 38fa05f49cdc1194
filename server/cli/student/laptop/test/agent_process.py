"""Both ends of the pipes by which `arena test` directs its live agent's process, with one JSON object a line."""

import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import Any, Self

from agent_sdk.core.errors import ArenaError, UsageError


class AgentProcess:
    """The parent's end. The child runs `hosting.py`."""

    def __init__(self, reference: str) -> None:
        self._reference = reference
        # The child is killed in the end, so it can't remove its own temporary files, such as an unpacked zip.
        self._temporary = tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.hosting", reference],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONHASHSEED": "0", "TMPDIR": self._temporary.name},  # sets in the server's order
            text=True,
            start_new_session=True,
        )
        self.forbidden_calls: list[str] = []
        """A warning for each line that has done what fails on the server."""
        self._messages: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)  # with any process that the agent started
        self._process.kill()
        self._process.wait()
        self._temporary.cleanup()
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.close()

    def _read(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as lines, suppress(ValueError):  # a killed child may leave half a line
            for message in map(json.loads, lines):
                if "forbidden" in message:
                    self.forbidden_calls.append(message["forbidden"])
                else:
                    self._messages.put(message)
        self._messages.put(None)

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def send(self, **message: Any) -> None:
        with suppress(OSError):  # a dead child shows in the next `receive`
            print(json.dumps(message), file=self._process.stdin, flush=True)

    def receive(self, seconds: float) -> dict[str, Any]:
        try:
            message = self._messages.get(timeout=seconds)
        except queue.Empty:
            raise ArenaError(f"{self._reference} was still loading after {seconds:g} seconds") from None
        if message is None:
            raise ArenaError(f"{self._reference} ended its process with code {self._process.wait()} while loading")
        if "usage" in message:
            raise UsageError(message["usage"])
        return message


class ParentPipes:
    """The child's end. The agent gets an empty stdin and prints to stderr; the real ones lead to the parent."""

    def __init__(self) -> None:
        self._orders, self._reports = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    def order(self) -> dict[str, Any]:
        """Ends this process if the pipe closes, as it does when the parent dies, even by SIGKILL."""
        line = self._orders.readline()
        if not line:
            os._exit(0)
        order: dict[str, Any] = json.loads(line)
        return order

    def report(self, **message: Any) -> None:
        self._reports.write(json.dumps(message) + "\n")
        self._reports.flush()
