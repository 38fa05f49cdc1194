"""Noticing, on any system, what the sandbox would refuse. It helps an honest agent's author, and guards nothing."""

import os
import site
import sys
import sysconfig
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

import agent_sdk
import sample_agents
import server
from server.sandbox.child.refusals import PROCESS, READ, SOCKET, WRITE

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_CHANGES = ("os.remove", "os.rename", "os.rmdir", "os.link", "os.symlink", "os.truncate", "os.chmod")
_STARTS = ("os.fork", "os.forkpty", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.startfile")
_OWN_EVENT = "arena.start_process"
_RULES = {
    **dict.fromkeys((*_CHANGES, "tempfile.mkstemp", "tempfile.mkdtemp"), WRITE),
    **dict.fromkeys((*_STARTS, "subprocess.Popen", _OWN_EVENT), PROCESS),
    **dict.fromkeys(("socket.connect", "socket.bind", "socket.sendto"), SOCKET),
    **dict.fromkeys(("socket.getaddrinfo", "socket.gethostbyname"), SOCKET),
}
_PATH_EVENTS = ("open", "os.mkdir", "os.listdir", "os.scandir", "sqlite3.connect")


def _prefixes(*folders: str) -> tuple[str, ...]:
    return tuple({f"{each}{os.sep}" for folder in folders for each in (folder, os.path.realpath(folder))})


_NOT_STUDENTS = _prefixes(
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
    *(site.getusersitepackages(), *agent_sdk.__path__, *sample_agents.__path__, *server.__path__),
)
# Libraries look into the system's folders, and do without where they can't.
_READABLE = _NOT_STUDENTS + _prefixes(sys.prefix, sys.base_prefix, "/dev", "/etc", "/proc", "/sys", "/usr", "/System")


class Deed(NamedTuple):
    where: str
    rule: str


def is_own(file: str, folder: Path) -> bool:
    """Whether the student wrote it. Their virtual environment may lie in the agent's folder."""
    return file.startswith(f"{folder}{os.sep}") and not file.startswith(_NOT_STUDENTS)


def own_line(frame: FrameType | None, folder: Path, *, through_imports: bool = True) -> str | None:
    """The student's innermost line on a stack."""
    while frame is not None:
        file = frame.f_code.co_filename
        if is_own(file, folder):
            return f"{Path(file).name}:{frame.f_lineno}"
        if file.startswith("<frozen importlib") and not through_imports:
            break
        frame = frame.f_back
    return None


class Lookout:
    """An audit hook, which stays for the life of the process. It tells of each deed once."""

    def __init__(self, folder: Path, tell: Callable[[Deed], None], *, refusing: bool = False) -> None:
        self.refusing = refusing
        self._folder, self._tell = folder, tell
        self._readable = _READABLE + _prefixes(str(folder))
        self._told: set[Deed] = set()

    def start(self) -> None:
        start = BaseProcess.start

        def announced(process: BaseProcess) -> None:
            sys.audit(_OWN_EVENT)  # multiprocessing raises no event of its own where it spawns
            start(process)

        BaseProcess.start = announced  # type: ignore[method-assign, assignment]
        sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _RULES and event not in _PATH_EVENTS:
            return
        # What a library does while it is imported, such as filling a cache, is not the student's doing.
        where = own_line(sys._getframe(), self._folder, through_imports=False)
        if where is None or (rule := _RULES.get(event) or self._rule_for_path(event, arguments)) is None:
            return
        if (deed := Deed(where, rule)) not in self._told:
            self._told.add(deed)
            self._tell(deed)
        if self.refusing:
            raise PermissionError(rule)

    def _rule_for_path(self, event: str, arguments: tuple[Any, ...]) -> str | None:
        if not isinstance(arguments[0], str | bytes | os.PathLike):
            return None  # a descriptor, which was judged when it was opened
        name = os.fsdecode(arguments[0])
        if name == os.devnull or "\0" in name:
            return None
        if event == "sqlite3.connect" and (name in ("", ":memory:") or name.startswith("file:")):
            return None
        if event == "open" and arguments[2] & _WRITING:
            return WRITE
        if not os.path.lexists(name):
            return WRITE if event in ("os.mkdir", "sqlite3.connect") else None
        readable = f"{os.path.realpath(name)}{os.sep}".startswith(self._readable)
        return None if readable or event == "os.mkdir" else READ
