"""`arena` as a process of its own. In tests it is forked with its imports done, which are most of a command's time."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

ARENA = [sys.executable, "-P", "-m", "server.cli"]

_parents = []


def _read_at_start(env):
    """The variables that change how Python starts, and so can't be given to a fork."""
    names = [name for name in env if name.startswith(("PYTHON", "LANG", "LC_")) and name != "PYTHONDONTWRITEBYTECODE"]
    return {name: env[name] for name in names}


@contextmanager
def forking():
    """Outside it, as in a benchmark, every command is a fresh interpreter."""
    channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    script = [sys.executable, "-P", Path(__file__).with_name("command_parent.py"), str(theirs.fileno())]
    env = os.environ | {"PYTHONHASHSEED": "0"}  # the server's, or a command that plays an agent would start again
    with theirs:
        parent = subprocess.Popen(script, env=env, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()])
    with parent, channel:
        _parents.append((channel, _read_at_start(os.environ)))
        try:
            yield
        finally:
            _parents.pop()


class _Forked:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, channel, order, stdout, stderr):
        self.args, self.returncode = order["arguments"], None
        self._reports, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        reading, writing = os.pipe()
        self.stdin = os.fdopen(writing, "wb")
        with theirs, os.fdopen(reading):
            descriptors = [theirs.fileno(), reading, stdout.fileno(), stderr.fileno()]
            socket.send_fds(channel, [json.dumps(order).encode()], descriptors)
        self.pid = int(self._reports.recv(32))

    def wait(self, timeout=None):
        if self.returncode is None:
            self._reports.settimeout(timeout)
            try:
                self.returncode = int(self._reports.recv(32))
            except (BlockingIOError, TimeoutError):
                raise subprocess.TimeoutExpired(self.args, timeout) from None
            self._reports.close()
        return self.returncode

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


class Command:
    """Its output goes to two files, named after `logs`."""

    own_session = False  # Linux shares the cores out by session, so one of its own would change a benchmark

    def __init__(self, arguments, logs, cwd, env):
        self.out_file, self.err_file = Path(f"{logs}.out"), Path(f"{logs}.err")
        arguments = list(map(str, arguments))
        with self.out_file.open("w") as out, self.err_file.open("w") as err:
            if _parents and _parents[-1][1] == _read_at_start(env):
                order = {"arguments": arguments, "cwd": str(cwd), "env": env, "own_session": self.own_session}
                self.process = _Forked(_parents[-1][0], order, out, err)
            else:
                options = {"cwd": cwd, "env": env, "start_new_session": self.own_session}
                self.process = subprocess.Popen(
                    [*ARENA, *arguments], stdin=subprocess.PIPE, stdout=out, stderr=err, **options
                )

    @property
    def out(self):
        return self.out_file.read_text(encoding="utf-8")

    @property
    def err(self):
        return self.err_file.read_text(encoding="utf-8")

    @property
    def json(self):
        return json.loads(self.out)

    def finish(self, stdin=""):
        """Type this, and wait for the exit code."""
        with suppress(BrokenPipeError):
            if stdin:
                self.process.stdin.write(stdin.encode())
            self.process.stdin.close()
        return self.process.wait(150)

    def close(self):
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                (os.killpg if self.own_session else os.kill)(self.process.pid, signal.SIGKILL)
        self.process.stdin.close()
        self.process.wait()
