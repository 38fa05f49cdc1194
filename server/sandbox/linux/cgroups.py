"""The control groups that limit this process, in versions 1 and 2. See cgroups(7)."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def groups(controller: str, root: Path) -> Iterator[tuple[int, Path]]:
    """The version and folder of our group and of each above it. A container sees its own group as the top one."""
    for line in (root / "proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            version, top = (1, controller) if controllers else (2, "")
            own = Path(path.lstrip("/"))
            yield from ((version, root / "sys/fs/cgroup" / top / each) for each in (own, *own.parents))


def cpu_quota(root: Path = Path("/")) -> float:
    """In cores; endless if there is none. joblib's count reads only the top group, so it misses a service's quota."""
    quotas = [math.inf]
    with suppress(OSError):
        for version, group in groups("cpu", root):
            files = ["cpu.max"] if version == 2 else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
            with suppress(OSError, ValueError):  # no such group, or the quota is "max"
                quota, period = (int(word) for name in files for word in (group / name).read_text().split())
                if quota > 0:
                    quotas.append(quota / period)
    return min(quotas)
