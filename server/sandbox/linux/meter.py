"""Measuring a process from outside. Off Linux every reading is 0, which leaves the wall limit and the rlimits."""

import mmap
import os
import sys
import time


class _Entry:
    """A file of procfs that stays open, since opening one costs ten times as much as reading it."""

    def __init__(self, path: str) -> None:
        try:
            self._descriptor = os.open(path, os.O_RDONLY)
        except OSError:  # the process or thread may end at any moment
            self._descriptor = -1

    def words(self) -> list[bytes]:
        if self._descriptor < 0:
            return []
        try:
            return os.pread(self._descriptor, 200, 0).split()
        except OSError:
            return []

    def links(self) -> int:
        try:
            return os.fstat(self._descriptor).st_nlink
        except OSError:
            return 0

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1


class Queueing(_Entry):
    def __init__(self, task: int | str) -> None:
        super().__init__(f"/proc/{task}/schedstat")

    def seconds(self) -> float:
        """For how long the thread has been ready to run but waiting for a core."""
        words = self.words()
        return int(words[1]) / 1e9 if words else 0.0


def queued_seconds(task: int | str) -> float:
    entry = Queueing(task)
    try:
        return entry.seconds()
    finally:
        entry.close()


class Meter:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._clock = (~pid << 3) | 2  # the id that clock_getcpuclockid(3) builds
        self._tasks, self._memory = _Entry(f"/proc/{pid}/task"), _Entry(f"/proc/{pid}/statm")

    def close(self) -> None:
        self._tasks.close()
        self._memory.close()

    def cpu_seconds(self) -> float:
        """Of all its threads."""
        return time.clock_gettime(self._clock) if sys.platform == "linux" else 0.0

    def threads(self) -> int:
        return max(0, self._tasks.links() - 2)

    def longest_queued_seconds(self) -> float:
        """Of any one of its threads. A sum would let an agent earn time by making its threads wait for each other."""
        if self.threads() <= 1:
            return queued_seconds(self._pid)
        try:
            tasks = os.listdir(f"/proc/{self._pid}/task")  # noqa: PTH208
        except OSError:
            return 0.0
        return max((queued_seconds(f"{self._pid}/task/{task}") for task in tasks), default=0.0)

    def own_bytes(self) -> int:
        """The memory that it has in use, without mapped files."""
        words = self._memory.words()
        return (int(words[1]) - int(words[2])) * mmap.PAGESIZE if words else 0
