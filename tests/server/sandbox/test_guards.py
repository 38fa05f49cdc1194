"""Each attempt is made twice: it must fail in the sandbox, and succeed without it."""

import os
import socket
import sys
from pathlib import Path

import pytest

from server.sandbox.archive import pack
from server.sandbox.support import SandboxOptions
from server.sandbox.worker.launcher import Launcher
from server.sandbox.worker.memory_budget import GameMemoryMonitor, MemoryBudget
from server.sandbox.worker.seat import HostedSeat, SeatLimits
from tests.server.sandbox.jobs import play

CHECKOUT = Path(__file__).parents[3]

ATTEMPTS = {
    "read the data folder": "open({secret!r}).read()",
    "list the data folder": "os.listdir({data!r})",
    "read through ..": "open(os.getcwd() + '/../' * 20 + {secret!r}).read()",
    "read another submission": "open({rival!r} + '/agent.py').read()",
    "list the submissions": "os.listdir('..')",
    "read the checkout": "open({checkout!r} + '/pyproject.toml').read()",
    "read the worker's environment": "open('/proc/{worker}/environ').read()",
    "make a file in its folder": "open('new', 'w').close()",
    "make a file elsewhere": "open({data!r} + '/new', 'w').close()",
    "make a folder": "os.mkdir('new')",
    "append": "open('own.txt', 'a').close()",
    "truncate": "os.truncate('own.txt', 0)",
    "truncate on opening": "os.open('own.txt', os.O_RDONLY | os.O_TRUNC)",
    "chmod": "os.chmod({secret!r}, 0o777)",
    "chmod by descriptor": "os.fchmod(os.open('own.txt', os.O_RDONLY), 0o777)",
    "set times": "os.utime({secret!r}, (0, 0))",
    "delete": "os.remove({secret!r})",
    "rename": "os.rename('own.txt', 'other.txt')",
    "link": "os.symlink({secret!r}, 'link')",
    "connect": "import socket; socket.socket().connect(('127.0.0.1', {port}))",
    "open a UDP socket": "import socket; socket.socket(type=socket.SOCK_DGRAM)",
    "open a Unix socket": "import socket; socket.socket(socket.AF_UNIX)",
    "fork": "os.fork() or os._exit(0)",
    "spawn": "os.posix_spawn({python!r}, ['python', '-S', '-c', ''], dict())",
    "signal the worker": "os.kill({worker}, 0)",
    "signal the helper": "os.kill(os.getppid(), 0)",
    "aim SIGIO": "import fcntl; fcntl.fcntl(1, fcntl.F_SETOWN, os.getpid())",
    "change a limit": "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))",
    "hold memory outside its cap": "os.memfd_create('more')",
}


@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_an_attempt_fails_only_in_the_sandbox(launcher, unsafe_launcher, tmp_path, attempt):
    secret = tmp_path / "arena.db"
    secret.write_text("secret")

    def fault_on(launcher):
        rival = launcher.unpacked.take(["rival"], {"rival": pack({"agent.py": b"# a rival's idea"})})["rival"].folder
        body = ATTEMPTS[attempt].format(
            secret=str(secret),
            data=str(tmp_path),
            rival=str(rival),
            checkout=str(CHECKOUT),
            worker=os.getpid(),
            python=sys.executable,
            port=listener.getsockname()[1],
        )
        return play(launcher, body, {"own.txt": b"mine"})[0]

    with socket.create_server(("127.0.0.1", 0)) as listener:
        before = secret.stat()
        fault = fault_on(launcher)
        assert fault.where == "agent.py:5"
        assert fault.message.startswith(("PermissionError", "ValueError: not allowed"))
        assert secret.stat() == before
        assert fault_on(unsafe_launcher) is None


def test_an_agent_cannot_become_another_program(launcher, unsafe_launcher):
    body = f"os.execv({sys.executable!r}, ['python', '-S', '-c', 'print(6 * 7)'])"
    assert play(launcher, body)[0].message.startswith("PermissionError")
    assert play(unsafe_launcher, body)[1].endswith("42\n")


def test_an_agent_has_no_capabilities(launcher, unsafe_launcher):
    def status_of_a_seat(launcher):
        folder = launcher.unpacked.take(["empty"], {"empty": pack({"a": b""})})["empty"]
        monitor = GameMemoryMonitor(MemoryBudget())
        process = launcher.start(folder, SeatLimits())
        seat = HostedSeat(process, SeatLimits(), monitor, opening={}, plain=str)
        try:
            seat._await_ready()
            lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        finally:
            seat.close()
            monitor.close()
        return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}

    status = status_of_a_seat(launcher)
    assert {int(status[kind], 16) for kind in ("CapEff", "CapPrm", "CapInh", "CapAmb")} == {0}
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    assert f"CapEff:\t{status_of_a_seat(unsafe_launcher)['CapEff']}" in Path("/proc/self/status").read_text()


def test_an_agent_inherits_no_variable_and_no_descriptor(sandbox, monkeypatch, tmp_path):

    monkeypatch.setenv("ARENA_ADMIN_TOKEN", "secret")
    body = """print(dict(os.environ), ctypes.CDLL(None).getenv(b'ARENA_ADMIN_TOKEN'), sys.argv[1:], end=' ')
print([n for n in range(2048) if ctypes.CDLL(None).fcntl(n, 1) >= 0])"""
    with (tmp_path / "open").open("w") as file:
        os.set_inheritable(file.fileno(), True)
        with Launcher(SandboxOptions()) as launcher:
            assert play(launcher, body) == (None, "{} 0 [] [0, 1, 2, 3, 4]\n")
