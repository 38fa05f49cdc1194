import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from server.sandbox.support import SandboxOptions
from server.sandbox.worker.launcher import Launcher
from tests.server.sandbox.jobs import play

SPIN = "end = time.process_time() + {}\nwhile time.process_time() < end: pass"


def test_memory_is_capped(launcher):
    fault, _ = play(launcher, "bytes(100 * 2**20)", memory_mb=64)
    assert (fault.kind, fault.where) == ("limit", "agent.py:5")
    assert play(launcher, "bytes(100 * 2**20)", memory_mb=128)[0] is None


def test_threads_are_capped(launcher):
    body = "for _ in range({}): threading.Thread(target=time.sleep, args=[60]).start()"
    assert play(launcher, body.format(63))[0] is None
    fault, _ = play(launcher, body.format(64))
    assert (fault.kind, fault.message) == ("limit", "the agent passed the limit of 64 threads")


@pytest.mark.parametrize(
    ("body", "limits", "words", "where"),
    [
        (SPIN.format(3), {"cpu_seconds": 0.15}, "0.15 s of CPU", "agent.py:6"),
        ("time.sleep(10)", {"wall_seconds": 0.3}, "0.3 s of waiting", "agent.py:5"),
        ("threading.Event().wait(10)", {"wall_seconds": 0.3}, "0.3 s of waiting", "agent.py:5"),
        ("signal.signal(signal.SIGUSR1, signal.SIG_IGN)\n" + SPIN.format(3), {"cpu_seconds": 0.15}, "CPU", None),
        ("for _ in range(10**7): print('x' * 1000)", {"cpu_seconds": 0.15}, "CPU", "agent.py:5"),
    ],
    ids=["spins", "sleeps", "waits", "ignores the signal", "prints"],
)
def test_an_agent_out_of_time_is_stopped_and_told_its_line(launcher, body, limits, words, where):
    fault, _ = play(launcher, body, **limits)
    assert (fault.kind, fault.where) == ("timeout", where)
    assert words in fault.message


@pytest.mark.parametrize(
    ("body", "limits"), [(SPIN.format(0.05), {"cpu_seconds": 0.2}), ("time.sleep(0.1)", {"wall_seconds": 0.4})]
)
def test_time_adds_up_over_a_game(launcher, body, limits):
    fault, _ = play(launcher, body, rounds=10, **limits)
    assert fault.kind == "timeout"
    assert fault.turn > 1


def test_the_cpu_time_of_threads_counts(launcher):
    body = "t = threading.Thread(target=lambda: sum(range(10**8))); t.start(); t.join()"
    assert "CPU" in play(launcher, body, cpu_seconds=0.1)[0].message


@pytest.mark.parametrize("work", ["think()", "t = threading.Thread(target=think); t.start(); t.join()"])
def test_a_busy_machine_does_not_time_out_an_honest_agent(sandbox, work):
    cores = os.sched_getaffinity(0)
    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, cores)
        launcher = stack.enter_context(Launcher(SandboxOptions()))
        for pid in (0, launcher.helper(()).process.pid):
            os.sched_setaffinity(pid, {min(cores)})
        for _ in range(7):
            # A session each, since the scheduler may share a core out by session.
            command = [sys.executable, "-S", "-c", "sum(range(10**10))"]
            hog = stack.enter_context(subprocess.Popen(command, start_new_session=True))
            stack.callback(hog.kill)
        think = "def think():\n    while time.process_time() < end: pass"
        body = f"{think}\nstart, end = time.monotonic(), time.process_time() + 0.15\n{work}\n"
        body += "print(time.monotonic() - start)"
        fault, output = play(launcher, body, wall_seconds=0.5)
    assert fault is None
    assert float(output) > 0.5  # with an eighth of a core at most, it needs 1.2 s


def test_output_is_captured_apart_from_the_protocol(launcher):
    body = """print('{"action": 0}'); os.write(1, b'\\xff\\x1b[2J\\n'); sys.stderr.write('no newline')"""
    assert play(launcher, body) == (None, '{"action": 0}\n\ufffd\ufffd[2J\nno newline')


def test_output_keeps_its_start_and_its_end(launcher):
    fault, output = play(launcher, "print('a' * 500_000 + 'z' * 499_999)")
    assert fault is None
    assert output == "a" * 8000 + "\n[... 984,000 bytes left out ...]\n" + "z" * 7999 + "\n"
