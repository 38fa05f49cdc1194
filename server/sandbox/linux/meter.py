"""Measuring another process from outside. Off Linux every reading is 0, which leaves the wall limit and the rlimits."""

import mmap
import os
import sys
import time
from pathlib import Path


def cpu_seconds(pid: int) -> float:
    """Of all its threads."""
    if sys.platform != "linux":
        return 0.0
    return time.clock_gettime((~pid << 3) | 2)  # the clock id that clock_getcpuclockid(3) builds


def queued_seconds(task: int | str) -> float:
    """For how long a thread has been ready to run but waiting for a core."""
    try:
        descriptor = os.open(f"/proc/{task}/schedstat", os.O_RDONLY)
        try:
            return int(os.read(descriptor, 100).split()[1]) / 1e9
        finally:
            os.close(descriptor)
    except OSError:  # the thread may end at any moment
        return 0.0


def longest_queued_seconds(pid: int) -> float:
    """Of any one of its threads. A sum would let an agent earn time by making its threads wait for each other."""
    if threads(pid) <= 1:
        return queued_seconds(pid)
    try:
        tasks = os.listdir(f"/proc/{pid}/task")  # noqa: PTH208
    except OSError:
        return 0.0
    return max((queued_seconds(f"{pid}/task/{task}") for task in tasks), default=0.0)


def threads(pid: int) -> int:
    try:
        return os.stat(f"/proc/{pid}/task").st_nlink - 2  # noqa: PTH116 (this runs in every turn)
    except OSError:
        return 0


def own_bytes(pid: int) -> int:
    """The memory that it has in use, without mapped files."""
    try:
        _, resident, shared, *_ = Path(f"/proc/{pid}/statm").read_bytes().split()
    except (OSError, ValueError):
        return 0
    return (int(resident) - int(shared)) * mmap.PAGESIZE
