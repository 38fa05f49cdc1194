"""The helper: a clean process that imports the SDK once and forks a child for each seat of each batch.

It holds no secret and no student's code, since a child can read all the memory that it inherits. Seeds and
observations go from the worker straight to the child.
"""

import fcntl
import gc
import json
import os
import shutil
import socket
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from agent_sdk.core.plain import adapter
from agent_sdk.games.origins import Origin
from agent_sdk.games.registry import BUILT_IN, open_origin
from server.sandbox.child.answering import prepare_signals, read_questions, serve_seat
from server.sandbox.child.confinement import Confinement
from server.sandbox.child.heap import use_huge_pages
from server.sandbox.child.libraries import import_ahead, prepare_libraries
from server.sandbox.child.warming import warm_up
from server.sandbox.protocol import ANSWERS, ONE_THREAD, QUESTIONS


def _become_child(confinement: Confinement, request: dict[str, Any], pipes: list[int]) -> NoReturn:
    code = 1
    try:
        questions, answers, prints = (fcntl.fcntl(pipe, fcntl.F_DUPFD, 10) for pipe in pipes)
        for pipe, place in ((prints, 1), (prints, 2), (questions, QUESTIONS), (answers, ANSWERS)):
            os.dup2(pipe, place)
        os.closerange(ANSWERS + 1, 1024)
        confinement.apply(request["folder"], request["cpu_seconds"], request["memory_mb"])
        serve_seat(request["folder"], read_questions(), restricted=not confinement.unsafe)
        code = 0
    except BaseException as error:
        with suppress(BaseException):
            print(*traceback.format_exception_only(error), file=sys.stderr, end="")
    finally:
        os._exit(code)


def _exit_code(pid: int) -> int | None:
    """Negative for a signal; None if the child lives on."""
    for _ in range(200):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        time.sleep(0.005)
    return None


def _serve(channel: socket.socket, confinement: Confinement) -> None:
    # A child is reaped only once the worker is done with it, so its pid can't pass to another process meanwhile.
    done_with: list[int] = []
    while True:
        message, pipes, _, _ = socket.recv_fds(channel, 65_536, 3)
        if not message:
            return
        request = json.loads(message)
        done_with = [pid for pid in done_with + request["done_with"] if not os.waitpid(pid, os.WNOHANG)[0]]
        if "exit_code_of" in request:
            reply = _exit_code(request["exit_code_of"])
        else:
            reply = os.fork() or _become_child(confinement, request, pipes)
            for pipe in pipes:
                os.close(pipe)
        channel.sendall(json.dumps(reply).encode())


def main() -> None:
    order = json.loads(sys.argv[1])
    channel, game = socket.socket(fileno=order["channel"]), order["game"]
    with os.fdopen(order["source"], "rb") as file:
        source = file.read()
    if not order["unsafe"]:
        prepare_libraries()
    try:
        import_ahead(order["preload"], order["libraries"])
        # Before confinement, since a child can't read a game's file. A game's code is public.
        kinds = open_origin(replace(Origin(*game), source=source)) if game else BUILT_IN
        for kind in kinds:
            adapter(kind.observation_type), adapter(kind.action_type)
        with tempfile.TemporaryDirectory(dir=order["unpacked"]) as folder:
            warm_up(kinds if order["rehearse"] else (), Path(folder))
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
        confinement = Confinement(unsafe=order["unsafe"])
    except Exception as error:
        channel.sendall(json.dumps(f"{type(error).__name__}: {error}").encode())
        return
    os.environ.clear()
    for name, value in ONE_THREAD.items():
        os.putenv(name, value)  # for native libraries that an agent loads later; os.environ stays empty
    del sys.argv[1:]
    prepare_signals()
    gc.collect()
    gc.freeze()  # a collection in a child would otherwise copy every page
    if order["rehearse"]:
        use_huge_pages()
    with suppress(ConnectionError):
        channel.sendall(b"null")
        _serve(channel, confinement)
    # The worker is gone, perhaps by SIGKILL, so its unpacked submissions are ours to remove.
    shutil.rmtree(order["unpacked"], ignore_errors=True)


if __name__ == "__main__":
    main()
