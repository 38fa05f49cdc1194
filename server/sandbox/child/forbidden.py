"""Noticing, on any system, a call that fails on the server. It helps an honest agent's author, and guards nothing."""

import inspect
import os
import site
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import agent_sdk
import sample_agents
import server
from agent_sdk.agents.faults import LIBRARIES
from server.sandbox.child import unportable_paths
from server.sandbox.child.refusals import PROCESS, READ, SIGNAL, SOCKET, WRITE

# The names are those of Python's audit events.
_CHANGES = ("os.remove", "os.rename", "os.rmdir", "os.link", "os.symlink", "os.truncate", "os.chmod")
_STARTS = ("os.fork", "os.forkpty", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.startfile")
_ALWAYS_FORBIDDEN = {
    **dict.fromkeys((*_CHANGES, "tempfile.mkstemp", "tempfile.mkdtemp"), WRITE),
    **dict.fromkeys((*_STARTS, "subprocess.Popen"), PROCESS),
    **dict.fromkeys(("socket.__new__", "socket.getaddrinfo", "socket.gethostbyname"), SOCKET),
    **dict.fromkeys(("os.kill", "os.killpg", "signal.pthread_kill"), SIGNAL),
}
_PATH_EVENTS = ("open", "os.mkdir", "os.listdir", "os.scandir", "sqlite3.connect")
_FINDING_EVENTS = ("open", "os.chdir", "os.listdir", "os.scandir", "sqlite3.connect")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND


def _prefixes(*folders: str) -> tuple[str, ...]:
    return tuple(f"{each}{os.sep}" for folder in folders for each in (folder, os.path.realpath(folder)))


_INSTALLED = _prefixes(
    *LIBRARIES, site.getusersitepackages(), *agent_sdk.__path__, *sample_agents.__path__, *server.__path__
)
# Libraries look into the system's folders, and do without where they can't.
_SYSTEM = _prefixes(sys.prefix, sys.base_prefix, "/dev", "/etc", "/proc", "/sys", "/usr", "/System")


def _students_line(folder: Path, *, through_imports: bool = False) -> str | None:
    """What a library does as it is imported, such as filling a cache, isn't the student's doing, nor are our checks."""
    for frame, line in traceback.walk_stack(inspect.currentframe()):
        file = frame.f_code.co_filename
        if file == unportable_paths.__file__ or (file.startswith("<frozen importlib") and not through_imports):
            break
        # Their virtual environment may lie in the agent's folder.
        if file.startswith(f"{folder}{os.sep}") and not file.startswith(_INSTALLED):
            return f"{Path(file).name}:{line}"
    return None


def _broken_rule(event: str, arguments: tuple[Any, ...], readable: tuple[str, ...]) -> str | None:
    if event == "import":
        # Where multiprocessing spawns, the import of its module for that is the only event.
        return PROCESS if arguments[0].startswith("multiprocessing.popen_") else None
    if event not in _PATH_EVENTS:
        return _ALWAYS_FORBIDDEN.get(event)
    if not isinstance(arguments[0], str | bytes | os.PathLike):
        return None  # a descriptor, which was judged when it was opened
    name = os.fsdecode(arguments[0])
    if "\0" in name:
        return None
    if event == "sqlite3.connect" and (name in ("", ":memory:") or name.startswith("file:")):
        return None
    if event == "open" and arguments[2] & _WRITING:
        return WRITE
    if not os.path.lexists(name):
        return WRITE if event in ("os.mkdir", "sqlite3.connect") else None
    if event == "os.mkdir" or name == os.devnull or f"{os.path.realpath(name)}{os.sep}".startswith(readable):
        return None
    return READ


def on_forbidden_call(folder: Path, handle: Callable[[str, str], None]) -> None:
    """For the rest of the process, `handle` gets the student's line and the rule. If it raises, the call fails."""
    readable = _INSTALLED + _SYSTEM + _prefixes(str(folder))

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if (rule := _broken_rule(event, arguments, readable)) and (where := _students_line(folder)):
            handle(where, rule)

    sys.addaudithook(hook)


def on_misspelled_path(folder: Path, handle: Callable[[str, str, str], None]) -> None:
    """Likewise for a path that only Windows or macOS would find. `handle` gets the line, the path and the advice."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _FINDING_EVENTS or not isinstance(arguments[0], str | bytes | os.PathLike):
            return
        path = os.fsdecode(arguments[0])
        if path.startswith(_INSTALLED) or "\0" in path:
            return
        if (where := _students_line(folder, through_imports=True)) and (
            advice := unportable_paths.misspelling(path, folder)
        ):
            handle(where, path, advice)

    sys.addaudithook(hook)
