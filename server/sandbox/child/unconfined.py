"""A hosted agent's process on a student's own computer, where it has no sandbox. See `worker/spawned.py`."""

import errno
import json
import os
import queue
import signal
import sys
import threading
from pathlib import Path
from typing import NoReturn

from agent_sdk.agents.watchdog import interrupt_main_thread
from agent_sdk.games.origins import Origin
from agent_sdk.games.registry import open_origin
from server.sandbox.child.answering import raise_out_of_time, serve_seat
from server.sandbox.child.forbidden import on_forbidden_call, on_misspelled_path
from server.sandbox.child.libraries import import_ahead
from server.sandbox.protocol import ANSWERS, INTERRUPT, QUESTIONS


def _listen(questions: queue.SimpleQueue[bytes]) -> NoReturn:
    """In a thread, so that it also hears the worker, or the worker's end, while the agent is stuck."""
    for line in os.fdopen(QUESTIONS, "rb"):
        if line == INTERRUPT:
            interrupt_main_thread()
        else:
            questions.put(line)
    os._exit(0)


def _refuse(where: str, rule: str) -> NoReturn:
    raise PermissionError(rule)


def _miss(where: str, path: str, advice: str) -> NoReturn:
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)


def main() -> None:
    order = json.loads(sys.argv.pop())
    os.dup2(0, QUESTIONS)
    os.dup2(1, ANSWERS)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.write(ANSWERS, b"%d\n" % os.getpid())
    import_ahead((), order["libraries"])
    if order["game"]:
        open_origin(Origin(*order["game"]))
    for name in os.environ.keys() - {"SYSTEMROOT"}:  # without which Windows can't load some of Python's modules
        del os.environ[name]
    os.chdir(order["folder"])
    signal.signal(signal.SIGINT, raise_out_of_time)
    questions: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[questions], daemon=True).start()
    on_forbidden_call(Path(order["folder"]), _refuse)
    on_misspelled_path(Path(order["folder"]), _miss)
    serve_seat(order["folder"], iter(questions.get, None), restricted=True)


if __name__ == "__main__":
    main()
