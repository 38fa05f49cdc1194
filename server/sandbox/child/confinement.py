"""What a child does to itself before it loads an agent."""

import math
import os
import resource
import signal
import struct
import sys
from contextlib import suppress
from pathlib import Path

from server.sandbox.linux import kernel, landlock, seccomp
from server.sandbox.protocol import code_folder

_CAPABILITY_VERSION_3 = 0x20080522
_DESCRIPTORS = 64


class Confinement:
    """Prepared once in the helper, so that each child has little left to do."""

    def __init__(self, *, unsafe: bool) -> None:
        self.unsafe = unsafe
        self._helper = os.getpid()
        self._own_bytes = 0
        if sys.platform == "linux":
            self._own_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            with suppress(OSError):
                Path("/proc/self/oom_score_adj").write_text("1000")  # agents go before the server does
        if not unsafe:
            self._abi = landlock.version()
            self._shared = [str(path) for path in landlock.shared_paths()]
            self._filter = seccomp.Filter()
            kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)  # children inherit it, and nothing can undo it

    def apply(self, folder: str, cpu_seconds: float, memory_mb: int) -> None:
        os.chdir(folder)
        limits = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_NOFILE: _DESCRIPTORS,
            resource.RLIMIT_CPU: math.ceil(cpu_seconds) + 1,  # a backstop: the worker enforces the real limit
        }
        if self._own_bytes:
            limits[resource.RLIMIT_AS] = self._own_bytes + memory_mb * 2**20
        for which, limit in limits.items():
            resource.setrlimit(which, (limit, limit))
        if sys.platform == "linux":
            kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != self._helper:
            os._exit(1)
        if not self.unsafe:
            kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
            landlock.restrict([*self._shared, folder, code_folder(folder)], self._abi)
            kernel.call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))
            self._filter.load()
