"""How much memory there is for this process: the machine's, within the limits of its cgroups. See cgroups(7)."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from server.sandbox.linux.cgroups import groups

MB = 2**20

_NAMES = {1: ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"), 2: ("memory.max", "memory.current", "")}


class Memory(NamedTuple):
    total: float
    available: float
    """In bytes. It counts cached files, which the kernel gives up when asked."""


def _figures(file: Path) -> dict[str, int]:
    return {words[0].rstrip(":"): int(words[1]) for words in map(str.split, file.read_text().splitlines())}


def _limits(root: Path) -> Iterator[Memory]:
    for version, group in groups("memory", root):
        limit, used, prefix = _NAMES[version]
        with suppress(OSError, ValueError):  # no such group, or the limit is "max"
            most, stat = int((group / limit).read_text()), _figures(group / "memory.stat")
            cached = stat.get(f"{prefix}inactive_file", 0) + stat.get(f"{prefix}active_file", 0)
            yield Memory(most, most - int((group / used).read_text()) + cached)


def memory(root: Path = Path("/")) -> Memory:
    """Endless where it can't be told."""
    found = [Memory(math.inf, math.inf)]
    with suppress(OSError):
        machine = _figures(root / "proc/meminfo")
        found.append(Memory(machine["MemTotal"] * 1024, machine["MemAvailable"] * 1024))
        found += _limits(root)
    return Memory(min(each.total for each in found), min(each.available for each in found))
