"""Finding and pausing the processes that a test has started."""

import time
from contextlib import suppress

import psutil


def thinking(ancestor):
    """The hosted agent's process that has started a thread, if there is one yet."""
    for process in ancestor.children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # others come and go, such as the one that compiles a submission
            if process.num_threads() == 2 and is_helper(process.parent()):
                return process
    return None


def is_helper(process):
    return process is not None and "server.sandbox.child.helper" in process.cmdline()


def pause(root, seconds):
    """Stop a process and all its descendants for a while."""
    stopped = []

    def stop(process):
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_STOPPED:  # an agent between its turns stays as it is
                process.suspend()
                stopped.append(process)
            for child in process.children():
                stop(child)

    try:
        stop(root)
        time.sleep(seconds)
    finally:
        for process in reversed(stopped):
            with suppress(psutil.NoSuchProcess):
                process.resume()
