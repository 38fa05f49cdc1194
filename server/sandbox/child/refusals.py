"""From an error that the sandbox caused to the rule behind it, and the way round."""

import errno
import os
import re
import traceback
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agent_sdk.agents.faults import Fault
from agent_sdk.core.text import one_line
from server.sandbox.child.unportable_paths import misspelling_behind

WRITE = (
    "agents can't write files on the server, not even temporary ones; keep the data in a variable or an "
    "io.StringIO, print what you want to see, and open data files for reading only"
)
READ = (
    "agents can't read files outside their own folder on the server; send the file along with the agent, "
    "and open it by a relative path"
)
PROCESS = "agents can't start processes on the server; do the work in a plain loop or in threads"
SOCKET = (
    "agents can't use the network or open sockets on the server (asyncio needs one); "
    "send the data along with the agent, and call plain functions"
)
SIGNAL = "agents can't send signals on the server; return an action or raise an exception instead"
DATABASE = (
    "agents can't write files on the server, so an SQLite database must be sent along and only read; "
    "if it is in WAL mode, open it with sqlite3.connect('file:NAME?immutable=1', uri=True)"
)
OTHER = (
    "the server's sandbox refused this call; agents may compute, print, start threads and read their own files, "
    "but can't write files, start processes or use the network"
)

# The kernel gives one error number for every refused call, so the rule is told from what made the call.
_MODULES = {
    "subprocess": PROCESS,
    "multiprocessing": PROCESS,
    "socket": SOCKET,
    "asyncio": SOCKET,
    "tempfile": WRITE,
    "dbm": WRITE,
}
_CALLS = {
    re.compile(r"\b(fork|forkpty|posix_spawnp?|exec[lv]p?e?|pipe2?)\("): PROCESS,
    re.compile(r"\b(kill|killpg|pthread_kill|raise_signal)\("): SIGNAL,
    re.compile(r"\b(save\w*|write\w*|dump\w*|ftruncate|fchmod)\("): WRITE,
}


def _chain(error: BaseException | None, folder: str) -> Iterator[BaseException]:
    """The error and those that it wraps. One that the agent's own code caught is not why the agent failed."""
    for _ in range(10):
        if error is None:
            return
        yield error
        earlier = error.__context__
        if earlier is not None and earlier.__traceback__ is not None:
            catcher = earlier.__traceback__.tb_frame.f_code.co_filename
            earlier = None if catcher.startswith(folder) else earlier
        error = error.__cause__ or earlier


def _rule(error: BaseException) -> str | None:
    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
        return DATABASE
    if type(error).__module__ == "socket":  # a name can't be looked up
        return SOCKET
    number, path = (error.errno, error.filename) if isinstance(error, OSError) else (None, None)
    if number == errno.EACCES and path is not None:  # Landlock's answer; seccomp has stopped any write before it
        return READ
    if number != errno.EPERM and os.strerror(errno.EPERM) not in str(error):  # native code may pass on only the text
        return None
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if rule := _MODULES.get(str(frame.f_globals.get("__name__")).partition(".")[0]):
            return rule
    lines = [frame.line or "" for frame in traceback.extract_tb(error.__traceback__, limit=-5)]
    called = (rule for line in reversed(lines) for call, rule in _CALLS.items() if call.search(line))
    return next(called, OTHER if path is None else WRITE)


def respelled(fault: Fault, error: BaseException | None, folder: str) -> Fault:
    """The fault, with the right spelling of a file or a module of the agent's that it didn't find."""
    for link in _chain(error, folder):
        if advice := misspelling_behind(link, Path(folder)):
            said = one_line(fault.message, 200).removesuffix(".")
            return replace(fault, message=f"{said}. To mend it, {advice}")
    return fault


def explained(fault: Fault, error: BaseException | None, folder: str) -> Fault:
    """The fault, with the rule that the agent met, if it met one."""
    rules = [rule for link in _chain(error, folder) if (rule := _rule(link))]
    if fault.kind != "exception" or not rules:
        return fault
    said = one_line(fault.message, 200).removesuffix(".")
    return replace(fault, message=f"{said}. That is because {rules[-1]}")
