"""A worker's side of the sandbox: its helpers, and its unpacked submissions."""

from contextlib import closing
from typing import Self

from agent_sdk.games.origins import Origin
from server.sandbox.support import SandboxOptions
from server.sandbox.worker.forked import ForkedProcess
from server.sandbox.worker.helper import Helper
from server.sandbox.worker.memory_budget import GameMemoryMonitor, MemoryBudget
from server.sandbox.worker.seat import HostedSeat, SeatLimits
from server.sandbox.worker.unpacked import Unpacked, UnpackedSubmissions


class Launcher:
    """For one thread at a time."""

    def __init__(self, options: SandboxOptions, game: Origin | None = None) -> None:
        """It serves the built-in games or one outside game, whose module could hide a file of another game's agent."""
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

    def start(self, code: Unpacked, limits: SeatLimits, games: int = 1) -> ForkedProcess:
        if not code.compiled:
            self._compile(code)
        return ForkedProcess(self.helper(code.libraries), code.folder, games * limits.cpu_seconds, limits.memory_mb)

    def _compile(self, code: Unpacked) -> None:
        limits = SeatLimits()
        with closing(GameMemoryMonitor(MemoryBudget())) as monitor:
            process = ForkedProcess(self.helper(()), code.folder, limits.cpu_seconds, limits.memory_mb)
            with closing(HostedSeat(process, limits, monitor, opening={}, plain=str)) as seat:
                code.store_code(seat.compile())
