"""`arena` as a child that is forked with the common imports done, since they are most of a short command's time."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from server.cli.main import main

# A fork does what a fresh interpreter does, unless the command starts processes or a variable changes Python's start.
_START_PROCESSES = {"cluster", "demo", "doctor", "play", "serve", "sweep", "test", "worker", "--workers"}
_READ_AT_START = ("PYTHON", "LANG", "LC_")

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([__name__, "server.cli.terminal.output", "server.cli.terminal.remote", "httpcore"])


def can_fork(arguments, variables):
    return _START_PROCESSES.isdisjoint(arguments) and not any(key.startswith(_READ_AT_START) for key in variables)


def _become_arena(arguments, cwd, env, files):
    for descriptor, file in enumerate(files):
        os.dup2(os.open(file, os.O_RDWR), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    sys.argv, sys.stdin = ["arena", *arguments], os.fdopen(0)
    main()


def forked(arguments, cwd, env, stdin):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("in", "out", "err")]
        for file, text in zip(files, (stdin, "", ""), strict=True):
            file.write_text(text, encoding="utf-8")
        child = _forks.Process(target=_become_arena, args=(arguments, cwd, env, files), daemon=True)
        child.start()
        child.join()
        return subprocess.CompletedProcess(arguments, child.exitcode, *(each.read_text("utf-8") for each in files[1:]))
