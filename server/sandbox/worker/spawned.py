"""Hosted seats for a student's own computer, where it has no sandbox. The server never uses them.

Each agent gets a new Python, since Windows can't fork and macOS can't do so safely. Threads read its pipes, since
Windows can't poll them.
"""

import json
import os
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any

import psutil

from agent_sdk.games.origins import Origin
from server.sandbox import trusted
from server.sandbox.archive import gather
from server.sandbox.linux.meter import queued_seconds
from server.sandbox.protocol import ENVIRONMENT, INTERRUPT, PYTHON_OPTIONS
from server.sandbox.worker.seat import SeatLimits
from server.sandbox.worker.seat_process import TICK_MS, Ended, SeatProcess
from server.sandbox.worker.unpacked import Unpacked, UnpackedSubmissions

# With these, the agent would print in another encoding than UTF-8, and import a module in any letter case.
_NOT_PASSED_ON = ("PYTHONIOENCODING", "PYTHONCASEOK")


class PortableMeter:
    """For any system. Every reading is 0 while there is no process."""

    process: psutil.Process | None = None

    def cpu_seconds(self) -> float:
        with suppress(psutil.Error):
            if self.process:
                times = self.process.cpu_times()
                return float(times.user + times.system)
        return 0.0

    def own_bytes(self) -> int:
        with suppress(psutil.Error):
            if self.process:
                return int(self.process.memory_info().rss)
        return 0

    def threads(self) -> int:
        return 0  # Windows takes too long over counting them to do so in every turn

    def longest_queued_seconds(self) -> float:
        return queued_seconds(self.process.pid) if self.process else 0.0


class SpawnedProcess(SeatProcess):
    meter: PortableMeter

    def __init__(self, order: dict[str, Any]) -> None:
        super().__init__()
        self.meter = PortableMeter()
        self._process = subprocess.Popen(
            [sys.executable, *PYTHON_OPTIONS, "-m", "server.sandbox.child.unconfined", json.dumps(order)],
            env={name: value for name, value in os.environ.items() if name not in _NOT_PASSED_ON} | ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._process.stdin is not None
        self._questions = self._process.stdin
        self._answers: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._print_reader = threading.Thread(target=self._read_prints, args=[self._process.stderr], daemon=True)
        self._print_reader.start()
        threading.Thread(target=self._read_answers, args=[self._process.stdout], daemon=True).start()

    def _read_prints(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in pipe:
                self.printed.add(line)

    def _read_answers(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(ValueError, psutil.Error):  # it may die before it has told its id
            # In a virtual environment on Windows, the process that we started only starts the real one.
            self.meter.process = psutil.Process(int(pipe.readline()))
            for line in pipe:
                self._answers.put(line)
        self._answers.put(None)

    def _read(self) -> bytes:
        try:
            line = self._answers.get(timeout=TICK_MS / 1000)
        except queue.Empty:
            return b""
        if line is None:
            raise Ended
        return line

    def send(self, line: bytes) -> None:
        with suppress(OSError):  # its death shows on the pipe of answers
            self._questions.write(line)
            self._questions.flush()

    def pause(self) -> None:
        """It is its table's only process, so it holds up nobody by running on."""

    def interrupt(self) -> None:
        self.send(INTERRUPT)

    def exit_code(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        return self._process.returncode

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._questions.close()
        self._print_reader.join(1)


class UnconfinedLauncher:
    def __init__(self, game: Origin | None) -> None:
        self.unpacked = UnpackedSubmissions(libraries=())
        self._game = game

    def close(self) -> None:
        self.unpacked.close()

    def start(self, code: Unpacked, limits: SeatLimits, games: int = 1) -> SeatProcess:
        libraries = trusted.used_by(gather(code.folder), trusted.DEFAULT)
        game = self._game and self._game.address
        return SpawnedProcess({"folder": str(code.folder.resolve()), "game": game, "libraries": libraries})
