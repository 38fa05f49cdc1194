"""A container's share of the machine, read from files laid out as the kernel's."""

import os

import pytest

from server.sandbox.linux.memory import MB, Memory
from server.sandbox.support import usable_cores
from server.sandbox.worker import memory_budget
from server.wire.competitions import Limits

V1 = {"cpu/cpu.cfs_period_us": "100000", "cpu/a/cpu.cfs_period_us": "50000", "cpu/cpu.cfs_quota_us": "-1"}


@pytest.mark.parametrize(
    ("own", "files", "cores"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "800000 100000"}, 3),
        ("3:cpuset:/\n2:cpu,cpuacct:/a/b", V1 | {"cpu/a/cpu.cfs_quota_us": "200000"}, 4),
        ("2:cpu,cpuacct:/docker/abc", V1 | {"cpu/cpu.cfs_quota_us": "200000"}, 2),
        ("2:cpu,cpuacct:/", V1, 64),
    ],
)
def test_cores_are_counted_within_the_quota(tmp_path, monkeypatch, own, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for name, text in {"proc/self/cgroup": own, **{f"sys/fs/cgroup/{n}": t for n, t in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert usable_cores(tmp_path) == cores


@pytest.mark.parametrize(
    ("tables", "cap", "advice"),
    [(2, None, "of 384 or less"), (64, None, "fewer workers"), (2, 160, "of 16 or less"), (2, 159, "ARENA_MEMORY_MB")],
)
def test_the_advice_on_memory_can_be_followed(monkeypatch, tables, cap, advice):
    monkeypatch.setattr(memory_budget, "memory", lambda: Memory(4096 * MB, 4096 * MB))
    warning = memory_budget.MemoryBudget(tables, cap).warning(10, 1024)
    assert advice in warning
    assert "-" not in warning
    assert Limits.model_json_schema()["properties"]["memory_mb"]["minimum"] == memory_budget.LEAST_MB
