"""A worker process, of the local pool or of a cluster."""

import ctypes
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from agent_sdk.core.errors import GameError
from agent_sdk.core.streams import replace_unencodable_output
from agent_sdk.games.origins import Origin
from agent_sdk.games.registry import open_origin, outside_origin
from server.sandbox.errors import Crowded
from server.sandbox.support import SandboxOptions, usable_cores
from server.sandbox.worker.batch import play_on
from server.sandbox.worker.jobs import GameJob, Lacking, Outcome, unpack_game
from server.sandbox.worker.launcher import Launcher
from server.sandbox.worker.memory_budget import MemoryBudget, admitted
from server.sandbox.worker.unpacked import remove_unpacked

unconfined = threading.Event()

_launchers: dict[tuple[int, SandboxOptions, Origin | None], Launcher] = {}
_give_way_before = ctypes.c_double()
"""A batch that began before this moment of `time.monotonic` ends after the game in play."""


def follow_parent() -> None:
    """End with the process that started this one, even if it is killed, and leave Ctrl-C to it."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def prepare_worker(games: Collection[Origin] = (), give_way_before: ctypes.c_double = _give_way_before) -> None:
    """A local worker starts late, so it is given the game files as the server read them.

    It shares the memory of `give_way_before` with the server.
    """
    global _give_way_before
    _give_way_before = give_way_before
    follow_parent()
    replace_unencodable_output()
    os.nice(5)  # pages and routes come before games
    for origin in games:
        open_origin(origin)


def give_way(seconds: float) -> None:
    """For the batch in play on this worker, and those that begin within so many seconds."""
    _give_way_before.value = time.monotonic() + seconds


def play_job(job: GameJob) -> list[Outcome] | Lacking:
    """It keeps its helper from one job to the next, and replaces one that failed."""
    began = time.monotonic()
    origin = outside_origin(type(unpack_game(job.game)))
    key = threading.get_ident(), job.options, origin
    if key not in _launchers:
        _launchers[key] = Launcher(job.options, origin)
    try:
        with suppress(Crowded), admitted(alone=False):
            return play_on(_launchers[key], job, lambda: began < _give_way_before.value)
        with admitted(alone=True):
            alone = replace(job, batch=job.batch[:1], memory_budget=replace(job.memory_budget, tables=1))
            return play_on(_launchers[key], alone)
    except GameError:
        raise
    except BaseException:
        _launchers.pop(key).close()
        raise


def remove_unpacked_code(digests: Collection[str]) -> None:
    remove_unpacked(digests, os.getppid())


def play_pickled(pickled: bytes) -> list[Outcome] | Lacking:
    """On a cluster, where the bytes come from the server, and each machine decides for itself whether to confine."""
    job = pickle.loads(pickled)
    options = replace(job.options, unsafe=unconfined.is_set())
    budget = MemoryBudget(tables=max(2, usable_cores()))  # other workers may share this machine
    return play_job(replace(job, options=options, memory_budget=budget))
