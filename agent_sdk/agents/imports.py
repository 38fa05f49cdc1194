"""An agent's own modules, kept apart from those of every other agent in the process.

On the server each agent has a process to itself in each game. Here the same effect comes from putting the agent's
modules and folder into `sys.modules` and `sys.path` only while its code runs.
"""

import gc
import importlib.util
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar

from agent_sdk.agents.faults import LIBRARIES
from agent_sdk.core.seeding import derive
from agent_sdk.core.source import compile_source
from agent_sdk.games.origins import is_game_code

RESERVED = frozenset({*sys.stdlib_module_names, "agent_sdk", "sample_agents", "numpy", "__main__"})
"""Names under which a student's file can't be relied on to be imported."""

_COLLECT_SECONDS = 0.5

T = TypeVar("T")
CodeSource = Callable[[str], CodeType]
"""Gives the compiled code of the file at a path."""

PROCESS_LOCK = threading.RLock()
"""Held while an agent's turn changes what all threads share, such as the modules and the working directory."""


SOURCES: dict[str, bytes] = {}
"""What each file held when `compile_once` first read it. Workers get these, since a file may be edited in a run."""


def compile_file(path: str) -> CodeType:
    return compile_source(Path(path).read_bytes(), path)


@cache
def compile_once(path: str) -> CodeType:
    if path not in SOURCES:
        SOURCES[path] = Path(path).read_bytes()
    return compile_source(SOURCES[path], path)


class _Loader(SourceFileLoader):
    """Leaves no __pycache__ in the student's folder."""

    def __init__(self, name: str, path: str, code_of: CodeSource) -> None:
        super().__init__(name, path)
        self._code_of = code_of

    def get_code(self, fullname: str) -> CodeType:
        return self._code_of(self.path)


@cache
def importable_names(folder: str) -> frozenset[str]:
    names = set()
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py") or os.path.exists(f"{entry.path}/__init__.py"):  # noqa: PTH110
                names.add(entry.name.removesuffix(".py"))
    return frozenset(names)


@dataclass
class _Interpreter:
    """Whose modules are in `sys.modules` now. Python has one such table, so there is one of these."""

    running: "OwnModules | None" = None
    resting: "OwnModules | None" = None
    """Kept modules that stay in place between turns, for their agent's threads and exit handlers."""
    collected_at: float = field(default_factory=time.monotonic)

    def collect_garbage(self) -> None:
        """Earlier games' modules are cycles, and a few objects may hold much memory."""
        if time.monotonic() - self.collected_at > _COLLECT_SECONDS:
            gc.collect()
            self.collected_at = time.monotonic()


_interpreter = _Interpreter()


def _take_out(names: Iterable[str]) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in names if name in sys.modules}


def _working_directory() -> str | None:
    """None if it is deleted, which may be another agent's doing."""
    try:
        return os.getcwd()  # noqa: PTH109
    except FileNotFoundError:
        return None


class OwnModules:
    """One agent's modules, import path and working directory, which are in place while `run` calls its code.

    Modules that are `kept` also stay in place between turns, until another agent's code runs.
    """

    def __init__(self, file: Path, code_of: CodeSource, *, in_folder: bool, kept: bool) -> None:
        self._file, self._folder, self._code_of = str(file), str(file.parent), code_of
        self._kept = kept
        self._own_directory = self._folder if in_folder else None
        """The agent's working directory, or None if it uses the caller's."""
        self._outer_directory: str | None = None
        self._main_name = f"_arena_agent_{derive(ascii(file))[:12]}"
        self._main: ModuleType | None = None
        self._names = {self._main_name}
        """The module names of the main file and of the helpers that it has imported."""
        self._modules: dict[str, ModuleType] = {}
        self._shadowed_names = self._names_to_shadow()
        resting_folder = _interpreter.resting._folder if _interpreter.resting else None
        self._path = [self._folder, *(each for each in sys.path if each != resting_folder)]
        if not kept:
            _interpreter.collect_garbage()

    def _names_to_shadow(self) -> list[str]:
        """Loaded modules that have the name of a student's file, such as our `server` beside their `server.py`."""
        packages, resting = set(), _interpreter.resting
        for name in (importable_names(self._folder) - RESERVED) & sys.modules.keys():
            file = getattr(sys.modules[name], "__file__", None) or ""
            will_leave = resting is not None and resting._modules.get(name) is sys.modules[name]
            if not (will_leave or file.startswith(str(Path(self._folder, name))) or is_game_code(file)):
                packages.add(name)
        return [name for name in list(sys.modules) if name.partition(".")[0] in packages] if packages else []

    def run(self, code: Callable[..., T], *args: Any) -> T:
        PROCESS_LOCK.acquire()  # a `with` takes twice as long, in every turn
        try:
            outer = _interpreter.running
            if outer is self:
                return code(*args)
            if _interpreter.resting:
                _interpreter.resting._stop_resting()
            self._outer_directory = self._own_directory and _working_directory()
            if self._own_directory and self._own_directory != self._outer_directory:
                os.chdir(self._own_directory)
            outer_path, sys.path = sys.path, self._path
            _interpreter.running = self
            shadowed = _take_out(self._shadowed_names) if self._shadowed_names else None
            sys.modules.update(self._modules)
            try:
                return code(*args)
            finally:
                _interpreter.running = outer
                self._path, sys.path = sys.path, outer_path
                for name in self._names:
                    if name in sys.modules:
                        self._modules[name] = sys.modules.pop(name)
                    else:  # its import failed, or the agent took it out
                        self._modules.pop(name, None)
                if self._kept and outer is None:
                    self._rest()
                if shadowed:
                    sys.modules.update(shadowed)
                if self._outer_directory:
                    os.chdir(self._outer_directory)
        finally:
            PROCESS_LOCK.release()

    def _rest(self) -> None:
        _interpreter.resting = self
        sys.modules.update(self._modules)
        sys.path.append(self._folder)

    def _stop_resting(self) -> None:
        _interpreter.resting = None
        for name, module in self._modules.items():
            if sys.modules.get(name) is module:
                del sys.modules[name]
        if sys.path[-1:] == [self._folder]:
            sys.path.pop()

    def import_main(self) -> ModuleType:
        if self._main is None:
            _install_hooks()
            loader = _Loader(self._main_name, self._file, self._code_of)
            module = importlib.util.module_from_spec(ModuleSpec(self._main_name, loader, origin=self._file))
            module.__file__ = self._file
            sys.modules[self._main_name] = module
            before = _working_directory()
            try:
                loader.exec_module(module)
            finally:
                if (after := _working_directory()) != before:  # the file called os.chdir, which must not affect others
                    self._own_directory, self._outer_directory = after, self._outer_directory or before
            self._main = module
        return self._main

    def claim(self, spec: ModuleSpec) -> None:
        """Count the module as a helper if it lies in the student's folder, but not in a virtual environment there."""
        location = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
        libraries = [library for library in LIBRARIES if library.startswith(self._folder)]
        if (
            location.startswith(os.path.join(self._folder, ""))  # noqa: PTH118
            and not location.startswith(tuple(libraries))
            and spec.name.partition(".")[0] not in ("agent_sdk", "sample_agents")
        ):
            self._names.add(spec.name)
            if type(spec.loader) is SourceFileLoader:
                spec.loader = _Loader(spec.name, location, self._code_of)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        own = _interpreter.running
        spec = PathFinder.find_spec(name, path, target) if own else None
        if own and spec:
            own.claim(spec)
        return spec


def _from_the_agent(name: str) -> Any:
    """A pickle made by running `python agent.py` looks for the agent's classes in `__main__`."""
    own = _interpreter.running
    if name.startswith("__") or own is None or own._main_name not in sys.modules:
        raise AttributeError(f"module '__main__' has no attribute {name!r}")
    return getattr(sys.modules[own._main_name], name)


@cache
def _install_hooks() -> None:
    """Neither does anything unless an agent's code is running."""
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder)
    vars(sys.modules["__main__"]).setdefault("__getattr__", _from_the_agent)
