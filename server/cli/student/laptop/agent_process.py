"""The child process in which `arena test` runs a student's agent, so that a stuck one can be killed."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, Any, Self

from agent_sdk.core.errors import ArenaError, UsageError


class AgentProcess:
    """The parent's end. Each side writes one JSON object a line."""

    def __init__(self, reference: str, game: str | None) -> None:
        self._reference = reference
        command = [sys.executable, "-P", "-m", "server.cli.student.laptop.agent_process", reference, game or ""]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
        )
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)  # with any process that the agent started
        self._process.kill()
        self._process.wait()

    def _read(self) -> None:
        for line in self._process.stdout or ():
            self._lines.put(line)
        self._lines.put("")

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def send(self, **message: Any) -> None:
        with suppress(OSError):  # a dead child shows in the next `receive`
            print(json.dumps(message), file=self._process.stdin, flush=True)

    def receive(self, seconds: float) -> dict[str, Any]:
        try:
            line = self._lines.get(timeout=seconds)
        except queue.Empty:
            raise ArenaError(f"{self._reference} was still loading after {seconds:g} seconds") from None
        if not line:
            raise ArenaError(f"{self._reference} ended its process with code {self._process.wait()} while loading")
        message: dict[str, Any] = json.loads(line)
        if "usage" in message:
            raise UsageError(message["usage"])
        return message

    def cpu_seconds(self) -> float:
        """The most that one game has taken so far, imports included."""
        lines = [self._lines.get() for _ in range(self._lines.qsize())]
        return max((float(json.loads(line)["cpu"]) for line in lines if line), default=0.0)


def _host(reference: str, game: str, orders: IO[str], reports: IO[str]) -> None:
    from agent_sdk.client.http import Client
    from agent_sdk.client.live import LiveAgent
    from agent_sdk.client.wire import Ending
    from agent_sdk.core.game import Terms
    from server.cli.terminal.lineup import NamedAgent, load_game_code

    def report(**message: Any) -> None:
        print(json.dumps(message), file=reports, flush=True)

    class Reporting(LiveAgent):
        forfeits_after_timeout = True

        def on_ending(self, ending: Ending) -> None:
            report(cpu=importing + self.cpu_seconds[ending.table])

    try:
        load_game_code(game)
        started = time.process_time()
        named = NamedAgent.load(reference, keep_state=True)
        importing = time.process_time() - started
        report(kinds=named.kinds())
        order = json.loads(orders.readline() or "null") or sys.exit()
        entrant = named.as_contender(Terms(**order["terms"]))
    except UsageError as error:
        report(usage=str(error))
        return
    # The pipe closes when the parent dies, even by SIGKILL.
    threading.Thread(target=lambda: orders.read() or os._exit(0), daemon=True).start()
    with Client(order["url"], order["token"]) as client:
        agent = Reporting(client, order["competition"], entrant.name, entrant.factory)
        report(connection=agent.join().connection, name=entrant.name)
        agent.play()


if __name__ == "__main__":
    # The agent gets an empty stdin and prints to stderr; the real ones are the pipes to the parent.
    pipes = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    with suppress(KeyboardInterrupt, ArenaError, BrokenPipeError):
        _host(sys.argv[1], sys.argv[2], *pipes)
    os._exit(0)
