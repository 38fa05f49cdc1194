"""A cluster's processes on loopback, for tests and benchmarks."""

import subprocess
import time
from contextlib import contextmanager

import psutil

from tests.support.commands import ARENA
from tests.support.servers import environment, until


class Node:
    def __init__(self, process, log):
        self.process, self.log = process, log

    def wait_for(self, text, times=1):
        until(lambda: self.log.read_text().count(text) >= times or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def joined(self, times=1):
        self.wait_for("worker joined", times)


@contextmanager
def started(folder, command, **variables):
    log = folder / f"node-{time.monotonic_ns()}.log"
    env = environment(folder, **variables)
    with log.open("w") as out, subprocess.Popen(command, env=env, stdout=out, stderr=out) as process:
        try:
            yield Node(process, log)
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()


def scheduler_process(folder, port, *flags):
    return started(folder, [*ARENA, "cluster", "scheduler", "--port", str(port), *flags])


def worker_process(folder, port, *flags, workers=1):
    return started(folder, [*ARENA, "worker", f"127.0.0.1:{port}", "--workers", str(workers), *flags])


def family(node):
    parent = psutil.Process(node.process.pid)
    return [parent, *parent.children(recursive=True)]


def _ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def stop_cleanly(node):
    """SIGTERM gives exit code 0, no traceback and no process left over."""
    processes = family(node)
    node.process.terminate()
    assert node.process.wait(30) == 0, node.log.read_text()
    until(lambda: all(map(_ended, processes)), 20)
    assert "Traceback" not in node.log.read_text(), node.log.read_text()
