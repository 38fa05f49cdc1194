"""An agent's failure is its own fault; the platform's never is."""

import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from server.sandbox.errors import PlatformError
from server.sandbox.support import SandboxOptions
from server.sandbox.worker.batch import play_on
from server.sandbox.worker.jobs import Lacking
from server.sandbox.worker.launcher import Launcher
from tests.server.sandbox.jobs import agent, job_for, play
from tests.support.processes import thinking
from tests.support.servers import until


def answer(line):
    return f"os.write(4, {line!r} + b'\\n')"


FAILURES = {
    "exception": ("1 / 0", "exception", "ZeroDivisionError"),
    "sys.exit": ("sys.exit(3)", "exit", "sys.exit(3)"),
    "os._exit": ("os._exit(7)", "exit", "exited with code 7"),
    "segfault": ("ctypes.string_at(0)", "exit", "Segmentation fault"),
    "abort": ("os.abort()", "exit", "called abort()"),
    "alarm": ("signal.setitimer(signal.ITIMER_REAL, 0.01); time.sleep(60)", "exit", "Alarm"),
    "SIGKILL for itself": ("os.kill(os.getpid(), 9)", "exception", "PermissionError"),
    "closed pipe": ("os.close(4); time.sleep(60)", "exit", "closed the pipe"),
    "garbage": (answer(b"\xff\x00"), "exception", "wrote to the pipe"),
    "wrong shape": (answer(b"[1]"), "exception", "wrote to the pipe"),
    "deep nesting": (answer(b"[" * 5000), "exception", "wrote to the pipe"),
    "forged action": (answer(b'{"action": NaN, "fault": null}'), "invalid", ""),
    "blaming another": (answer(b'{"action":0,"fault":{"kind":"exit","message":"x","seat":1}}'), "exit", "x"),
    "endless answer": ("for _ in range(50): os.write(4, b'x' * 10**5)", "limit", "2 MB"),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_is_a_fault_of_its_own_seat(launcher, failure):
    body, kind, words = FAILURES[failure]
    fault, _ = play(launcher, body)
    assert (fault.kind, fault.seat) == (kind, 0)
    assert words in fault.message


@pytest.mark.parametrize(
    ("victim", "number"), [("helper", "SIGKILL"), ("child", "SIGKILL"), ("child", "SIGTERM"), ("child", "SIGINT")]
)
def test_a_kill_from_outside_is_not_a_fault(sandbox, victim, number):
    with Launcher(SandboxOptions()) as launcher, ThreadPoolExecutor(1) as thread:
        helper = psutil.Process(launcher.helper(()).process.pid)
        game = thread.submit(play, launcher, "threading.Timer(60, int).start(); time.sleep(60)")
        child = until(lambda: thinking(helper))
        (helper if victim == "helper" else child).send_signal(signal.Signals[number])
        with pytest.raises(PlatformError):
            game.result()
        if victim == "child":
            assert play(launcher, "pass") == (None, "")


def test_a_missing_preload_is_named(sandbox):
    with pytest.raises(PlatformError, match="No module named 'no_such_module'"):
        Launcher(SandboxOptions(preload=("no_such_module",)))


def test_a_worker_asks_for_code_that_it_lacks(launcher):
    job = job_for([agent("'never sent'"), agent("'nor this'")])
    job.archives.clear()
    assert play_on(launcher, job) == Lacking([seat.digest for seat in job.batch[0].seats])


def test_nothing_leaks(sandbox):
    descriptors = psutil.Process().num_fds()
    with Launcher(SandboxOptions()) as launcher:
        helper = psutil.Process(launcher.helper(()).process.pid)
        shelf = Path(play(launcher, "print(os.getcwd())")[1]).parent
        before = helper.num_fds()
        for body in ["pass", "os._exit(1)", "1 / 0", answer(b"?")] * 4:
            play(launcher, body)

        def all_reaped():
            play_on(launcher, job_for([agent("os._exit(0)")] * 2))  # these two are reaped at once
            return not helper.children()

        until(all_reaped)
        assert helper.num_fds() == before
    assert not helper.is_running()
    assert not shelf.exists()
    assert psutil.Process().num_fds() <= descriptors
