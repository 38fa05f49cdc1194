"""A script that imports all of `arena` once, and forks a command for each order. The other end is `commands.py`."""

import atexit
import json
import os
import signal
import socket
import sys
import time
from importlib import import_module
from pkgutil import walk_packages

_IMPORTED_LATE = ("server.cli.student.laptop.test.against_bots", "server.web.site", "httpcore", "psycopg")


def _await_turn(channel):
    """Returns only in a new process that is to be a command. One in between reports its id and its exit code."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        message, descriptors, _, _ = socket.recv_fds(channel, 2**20, 4)
        if not message:
            os._exit(0)
        if not os.fork():
            break
        for descriptor in descriptors:
            os.close(descriptor)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    channel.close()
    report, *streams = descriptors
    if pid := os.fork():
        for stream in streams:
            os.close(stream)
        os.write(report, b"%d" % pid)
        os.write(report, b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    for place, stream in enumerate(streams):
        os.dup2(stream, place)
    for descriptor in descriptors:
        os.close(descriptor)
    return json.loads(message)


def _become(arguments, cwd, env, own_session):
    if own_session:
        os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    sys.argv, sys.dont_write_bytecode = ["arena", *arguments], bool(env.get("PYTHONDONTWRITEBYTECODE"))
    sys.stdin = sys.__stdin__ = os.fdopen(0, closefd=False)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", closefd=False)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", buffering=1, closefd=False)


def _import_everything():
    from server.cli.lazy_group import importing
    from server.cli.main import main
    from server.cli.tree import COMMANDS

    with importing():
        commands = [f"server.cli.{command.module}" for command in COMMANDS.values()]
        routes = [found.name for found in walk_packages(import_module("server.api").__path__, "server.api.")]
        for module in (*commands, *routes, *_IMPORTED_LATE):
            import_module(module)
        import_module("sqlalchemy.orm").configure_mappers()
    return main


def _leave(codes):
    """Freeing every module would take longer than most commands do."""
    if codes and isinstance(codes[0], int):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(codes[0])


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends when the tests hang up
    exit_codes = []
    atexit.register(_leave, exit_codes)  # before any import, so that it comes after all other clean-up
    arena = _import_everything()
    _become(**_await_turn(socket.socket(fileno=int(sys.argv[1]))))
    del __file__  # or the workers that a command spawns would import this script
    try:
        arena()
    except SystemExit as leaving:
        exit_codes.append(leaving.code)
        raise
