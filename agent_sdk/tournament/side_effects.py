"""A worker that plays only games which are the same in any process, and in any order.

It is stopped before a game does anything else, so that the main process can play that game as if nothing had happened.
This is for an honest agent's convenience, and is no sandbox.
"""

import os
import sys
import tempfile
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR
_EVENTS = frozenset(
    {
        *("builtins.breakpoint", "builtins.input", "pdb.Pdb"),
        *("os.link", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink", "os.truncate"),
        *("os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.system", "subprocess.Popen"),
        *("socket.__new__", "sqlite3.connect"),
    }
)
_PLAIN_LIBRARIES = frozenset(
    {
        *sys.stdlib_module_names,
        *("agent_sdk", "sample_agents", "pydantic_core"),
        *("numpy", "scipy"),
        *("charset_normalizer", "threadpoolctl"),  # scipy loads these where they are installed
    }
)
"""Any other may remember things from game to game. A compiled one, such as torch, may also write files unseen."""


class NeedsOneProcess(KeyboardInterrupt):
    """An interrupt, so that it isn't taken for the agent's fault."""


def is_debugged() -> bool:
    """Whether a debugger, a profiler or a coverage tool is watching this process."""
    monitoring = getattr(sys, "monitoring", None)  # from Python 3.12
    return bool(sys.gettrace() or sys.getprofile() or (monitoring and any(map(monitoring.get_tool, range(3)))))


def _is_side_effect(event: str, args: tuple[Any, ...]) -> bool:
    if event == "open":
        return bool(args[2] & _WRITING)
    if event == "import":  # it names a file only for a compiled module, which may be too large to load in each worker
        return args[1] is not None and args[0].partition(".")[0] not in _PLAIN_LIBRARIES
    return event in _EVENTS


def _libraries() -> set[str]:
    """The packages that are imported now. An agent's own modules aren't among them between its turns.

    A name that starts with `_` is a part of another library.
    """
    return {name.partition(".")[0] for name in list(sys.modules) if not name.startswith("_")}


class SideEffects:
    """Captures this process's input and output for good. As a context, it raises `NeedsOneProcess` at a side effect."""

    def __init__(self) -> None:
        self._watching = self._seen = False
        self._allowed = _PLAIN_LIBRARIES | _libraries()
        self._printed = tempfile.TemporaryFile("w+", encoding=sys.stderr.encoding, errors="replace")  # noqa: SIM115
        for descriptor in (1, 2):
            os.dup2(self._printed.fileno(), descriptor)
        sys.stdin, sys.stdout = None, sys.stderr
        sys.dont_write_bytecode = True

        def audit(event: str, args: tuple[Any, ...]) -> None:  # Python calls a function quicker than a method here
            if self._watching and _is_side_effect(event, args):
                self._seen = True
                raise NeedsOneProcess

        sys.addaudithook(audit)

    def __enter__(self) -> None:
        self.take_printed()
        self._watching = True

    def __exit__(self, *error: object) -> None:
        self._watching = False
        if self._seen or _libraries() - self._allowed:  # the agent may have caught the first interrupt
            raise NeedsOneProcess

    def take_printed(self) -> str:
        sys.stderr.flush()
        self._printed.seek(0)
        text = self._printed.read()
        self._printed.seek(0)
        self._printed.truncate()
        return text
