"""Machines that differ from this one."""

import errno
import os
from dataclasses import replace

import pytest

from agent_sdk.games.registry import named_game
from server.sandbox import probe
from server.sandbox.archive import BadArchive, pack, unpack
from server.sandbox.linux import landlock
from server.sandbox.linux.memory import MB, memory
from server.sandbox.worker import memory_budget
from server.sandbox.worker.batch import play_on
from tests.server.sandbox.jobs import agent, job_for
from tests.support.servers import server_thread
from tests.support.uploads import needs_sandbox

MEMINFO = {"proc/meminfo": "MemTotal: 8000 kB\nMemAvailable: 6000 kB\n"}
V2 = {"memory.max": "1000", "memory.current": "700", "memory.stat": "anon 500\nactive_file 50\ninactive_file 150"}
V1 = {
    "memory.limit_in_bytes": "1000",
    "memory.usage_in_bytes": "700",
    "memory.stat": "inactive_file 1\ntotal_active_file 50\ntotal_inactive_file 150",
}


@pytest.mark.parametrize(
    ("own", "group", "files", "expected"),
    [
        ("0::/", "", V2, (1000, 500)),  # a container
        ("0::/system.slice/arena.service", "system.slice", V2, (1000, 500)),
        ("5:cpu:/x\n4:memory:/docker/abc", "memory", V1, (1000, 500)),
        ("0::/", "", V2 | {"memory.max": "max"}, (8000 * 1024, 6000 * 1024)),
    ],
)
def test_the_tightest_limit_counts(tmp_path, own, group, files, expected):
    limits = {f"sys/fs/cgroup/{group}/{name}": text for name, text in files.items()}
    for name, text in (MEMINFO | {"proc/self/cgroup": own} | limits).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert memory(tmp_path) == expected


@needs_sandbox
def test_a_table_alone_on_a_full_machine_loses_its_largest_agent(launcher, monkeypatch):
    monkeypatch.setattr(memory_budget, "memory", lambda: memory()._replace(available=50 * MB))
    sources = [agent("self.held = b'x' * 150 * 2**20; time.sleep(60)"), agent("self.held = b'x' * 2**20")]
    played = play_on(launcher, job_for(sources))[0].played
    assert [(seat, fault.kind) for seat, (fault, _) in played.feedback.items()] == [(0, "limit")]


@needs_sandbox
def test_a_kernel_that_refuses_landlock_s_scopes_still_gets_a_ruleset(monkeypatch):
    real, abi = landlock.call, min(landlock.version(), 5)

    def rhel(function, number, handled, size, flags):
        if any(handled[16:]):
            raise OSError(errno.EINVAL, "syscall")
        assert handled[:8] == (2**16 - 1).to_bytes(8, "little")  # no right to files is given up
        return real(function, number, handled if abi == 5 else bytes([255]) + bytes(23), size, flags)

    monkeypatch.setattr(landlock, "call", rhel)
    os.close(landlock._ruleset(6))


@needs_sandbox
def test_no_upload_competition_is_made_where_a_child_cannot_start(tmp_path):
    with server_thread(tmp_path, preload="no_such_library") as course:
        refused = course.request("POST", "/competitions", json={"name": "c", "game": "rps", "entry": "upload"})
        assert "No module named 'no_such_library'" in refused.json()["error"]["message"]
        assert course.get("/competitions") == []
        assert probe.child_problem(replace(course.arena.config.sandbox, preload=())) is None


@needs_sandbox
@pytest.mark.parametrize("body", ["raise ValueError", "return 'neither'"])
def test_a_trial_ends_at_its_first_fault(launcher, body):
    game = named_game("prisoners-dilemma", {"rounds": 1_000_000})
    job = replace(job_for([agent(body), agent("print('turn')")], game), trial=True)
    feedback = play_on(launcher, job)[0].played.feedback
    assert feedback[0][0].turn == 1
    assert feedback[1] == (None, "turn\n")


def test_deep_paths_and_endless_lists_of_files_are_refused():
    with pytest.raises(BadArchive, match="more than 500 folders"):
        pack({f"{number}/{'a/' * 100}x.py": b"" for number in range(5)})
    with pytest.raises(BadArchive, match="more than 500 files"):
        unpack(b"PK\1\2" * 300_000)  # not even a whole zip, so its list can't have been read
