"""Whether this machine can run uploaded code."""

import math
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from server.sandbox import trusted
from server.sandbox.linux import cgroups, landlock, seccomp


@dataclass(frozen=True)
class SandboxOptions:
    unsafe: bool = False
    """Keep the separate process and its limits, but not Landlock and seccomp."""
    preload: tuple[str, ...] = ()
    """Modules that every helper imports."""
    libraries: tuple[str, ...] = trusted.DEFAULT
    """Those that a helper imports for the agents that use them."""
    rehearse: bool = True
    """Whether a helper spends a moment on making its children cheaper. For a few games that doesn't pay."""


def usable_cores(root: Path = Path("/")) -> int:
    """Within a container's or a service's CPU quota. Part of a core counts as one."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(cores, cgroups.cpu_quota(root)))


def sandbox_problem(*private: Path) -> str | None:
    """Why the sandbox can't be trusted here. `private` are paths that agents must not be able to read."""
    if sys.platform != "linux":
        return "the sandbox needs Linux"
    if not landlock.version():
        return "this kernel has no Landlock; it needs Linux 5.13 or later, with Landlock switched on"
    try:
        seccomp.library()
    except OSError:
        return "libseccomp is missing; install the package libseccomp2"
    shared = landlock.shared_paths()
    for path in (*private, Path(tempfile.gettempdir())):
        if inside := next((root for root in shared if path.resolve().is_relative_to(root)), None):
            return f"{path} lies within {inside}, which agents may read; move it"
    return None
