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
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ClassVar

from agent_sdk.agents.faults import LIBRARIES
from agent_sdk.core.seeding import derive
from agent_sdk.games.origins import is_game_code

RESERVED = frozenset({*sys.stdlib_module_names, "agent_sdk", "sample_agents", "numpy", "__main__"})
"""Names under which a student's file can't be relied on to be imported."""

_COLLECT_SECONDS = 0.5


def compile_file(path: str) -> CodeType:
    return compile(Path(path).read_bytes(), path, "exec", dont_inherit=True)


class _Loader(SourceFileLoader):
    """Compiles a file once, and leaves no __pycache__ in the student's folder."""

    code_of: ClassVar[Callable[[str], CodeType]] = cache(compile_file)

    def get_code(self, fullname: str) -> CodeType:
        return _Loader.code_of(self.path)


def take_code_from(source: Callable[[str], CodeType]) -> None:
    """For a process that has its agent's files compiled already."""
    _Loader.code_of = source


@cache
def importable_names(folder: str) -> frozenset[str]:
    names = set()
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py") or os.path.exists(f"{entry.path}/__init__.py"):  # noqa: PTH110
                names.add(entry.name.removesuffix(".py"))
    return frozenset(names)


class OwnModules:
    """Use it as a context around the agent's code. Those that are `kept` also stay in place between turns."""

    _lock: ClassVar = threading.RLock()  # all threads share the modules, the path and the working directory
    active: ClassVar["OwnModules | None"] = None
    _left: ClassVar["OwnModules | None"] = None
    _collected_at: ClassVar = time.monotonic()

    def __init__(self, file: Path, *, in_folder: bool, kept: bool) -> None:
        self.main: ModuleType | None = None
        self.file, self._folder = file, str(file.parent)
        self._in_folder, self._kept = in_folder, kept
        self._path = [self._folder, *(each for each in sys.path if each != getattr(self._left, "_folder", None))]
        self._names: set[str] = set()
        self._modules: dict[str, ModuleType] = {}
        self._depth = 0
        self._hides = self._others_of_our_names()
        if not kept and time.monotonic() - OwnModules._collected_at > _COLLECT_SECONDS:
            gc.collect()  # earlier games' modules are cycles, and few objects may hold much memory
            OwnModules._collected_at = time.monotonic()

    def _others_of_our_names(self) -> list[str]:
        """Such as this package's `server`, where the student has a `server.py`."""
        tops = set()
        for name in (importable_names(self._folder) - RESERVED) & sys.modules.keys():
            file = getattr(sys.modules[name], "__file__", None) or ""
            left = self._left is not None and name in self._left._modules
            if not (left or file.startswith(str(Path(self._folder, name))) or is_game_code(file)):
                tops.add(name)
        return [name for name in list(sys.modules) if name.partition(".")[0] in tops] if tops else []

    def __enter__(self) -> None:
        self._lock.acquire()
        self._depth += 1
        if self._depth > 1:
            return
        if OwnModules._left is not None:
            OwnModules._left._leave()
        self._outside = OwnModules.active, sys.path
        self._hidden = {name: sys.modules.pop(name) for name in self._hides if name in sys.modules}
        sys.modules.update(self._modules)
        OwnModules.active, sys.path = self, self._path
        self._was_in = os.getcwd() if self._in_folder else None  # noqa: PTH109
        if self._in_folder:
            os.chdir(self._folder)

    def __exit__(self, *_: object) -> None:
        try:
            self._depth -= 1
            if self._depth:
                return
            self._path = sys.path
            OwnModules.active, sys.path = self._outside
            self._modules = {name: sys.modules.pop(name) for name in self._names if name in sys.modules}
            if self._kept and OwnModules.active is None:  # for the agent's threads and exit handlers
                OwnModules._left = self
                sys.modules.update(self._modules)
                sys.path.append(self._folder)
            sys.modules.update(self._hidden)
            if self._was_in:
                os.chdir(self._was_in)
        finally:
            self._lock.release()

    def _leave(self) -> None:
        OwnModules._left = None
        for name, module in self._modules.items():
            if sys.modules.get(name) is module:
                del sys.modules[name]
        if sys.path[-1:] == [self._folder]:
            sys.path.pop()

    def import_main(self) -> ModuleType:
        if self.main is None:
            _install_hooks()
            name, path = f"_arena_agent_{derive(ascii(self.file))[:12]}", str(self.file)
            module = importlib.util.module_from_spec(ModuleSpec(name, loader := _Loader(name, path), origin=path))
            module.__file__ = path
            self._names.add(name)
            sys.modules[name] = module
            loader.exec_module(module)
            self.main = module
        return self.main

    def variables(self) -> Iterator[Any]:
        """The values of the modules' global variables."""
        for name in self._names & sys.modules.keys():
            yield from (value for key, value in list(vars(sys.modules[name]).items()) if not key.startswith("__"))

    def claim(self, spec: ModuleSpec) -> None:
        """If it is the student's own, and no library of a virtual environment within their folder."""
        place = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
        libraries = [library for library in LIBRARIES if library.startswith(self._folder)]
        if (
            place.startswith(os.path.join(self._folder, ""))  # noqa: PTH118
            and not place.startswith(tuple(libraries))
            and spec.name.partition(".")[0] not in ("agent_sdk", "sample_agents")
        ):
            self._names.add(spec.name)
            if type(spec.loader) is SourceFileLoader:
                spec.loader = _Loader(spec.name, place)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        own = OwnModules.active
        spec = PathFinder.find_spec(name, path, target) if own else None
        if own and spec:
            own.claim(spec)
        return spec


def _from_the_agent(name: str) -> Any:
    """A pickle made by running `python agent.py` looks for the agent's classes in `__main__`."""
    own = OwnModules.active
    modules = [sys.modules.get(each) for each in own._names if each.startswith("_arena_agent_")] if own else []
    if name.startswith("__") or not modules:
        raise AttributeError(f"module '__main__' has no attribute {name!r}")
    return getattr(modules[0], name)


@cache
def _install_hooks() -> None:
    """Neither does anything unless an agent's code is running."""
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder)
    vars(sys.modules["__main__"]).setdefault("__getattr__", _from_the_agent)
