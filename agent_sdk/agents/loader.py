"""From a file or a folder to the agent's class."""

import importlib.util
import inspect
import sys
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType

from agent_sdk.agents.faults import BrokenAgent, fault_from
from agent_sdk.agents.finding import MAIN, agent_in, is_python, split_class, what_to_send
from agent_sdk.agents.inspection import class_problem
from agent_sdk.core.agent import Agent
from agent_sdk.core.errors import UsageError
from agent_sdk.core.seeding import derive
from agent_sdk.games.origins import is_game_code

_modules: dict[Path, ModuleType] = {}
_folders: set[str] = set()

_working_directory = threading.RLock()  # all threads share it


@dataclass(frozen=True)
class AgentFile:
    """Where an agent's class is. Calling it makes an agent, so it is a factory that can go to another process."""

    path: Path
    class_name: str | None = None
    named_by_folder: bool = field(default=False, kw_only=True)

    @classmethod
    def find(cls, reference: str) -> "AgentFile":
        """From `FILE`, `FILE:Class`, or a folder that holds the agent's file."""
        name, class_name = split_class(reference)
        path = Path(name)
        try:
            if is_folder := path.is_dir():
                path = agent_in(path, class_name)
            path.open("rb").close()
        except OSError as error:
            raise UsageError(f"can't read {error.filename or path}: {error.strerror}") from None
        if not is_python(path.name):
            raise UsageError(f"{path} is not a Python file; {what_to_send([path.name])}")
        return cls(path.absolute(), class_name, named_by_folder=is_folder and path.name != MAIN)

    @property
    def has_folder(self) -> bool:
        """Whether it is submitted with the files around it. Only then can it have data to open."""
        return self.named_by_folder or self.path.name == MAIN

    @contextmanager
    def in_its_folder(self) -> Iterator[None]:
        """As on the server, so that relative paths work alike."""
        with _working_directory, chdir(self.path.parent):
            yield

    def load(self) -> type[Agent]:
        """The class. Raises `BrokenAgent` if the student's code fails, and `UsageError` if there is no one class."""
        if self.path not in _modules:
            with self.in_its_folder() if self.has_folder else nullcontext():
                _modules[self.path] = _import(self.path)
        agent = self._pick(_modules[self.path])
        if problem := class_problem(agent):
            raise BrokenAgent(problem, agent)
        return agent

    def __call__(self) -> Agent:
        return self.load()()

    def _pick(self, module: ModuleType) -> type[Agent]:
        classes = {name: value for name, value in vars(module).items() if inspect.isclass(value)}
        agents = {name: value for name, value in classes.items() if issubclass(value, Agent)}
        if self.class_name in agents:
            return agents[self.class_name]
        defined = list(dict.fromkeys(agent for agent in agents.values() if agent.__module__ == module.__name__))
        if len(defined) == 1 and self.class_name is None:
            return defined[0]
        file, found = self.path.name, ", ".join(agent.__name__ for agent in defined)
        if self.class_name is not None:
            raise UsageError(f"{file} has no agent class {self.class_name}; it defines {found or 'none'}")
        if defined:
            raise UsageError(
                f"{file} defines several agent classes: {found}; pick one, as in {file}:{defined[-1].__name__}"
            )
        others = ", ".join(name for name, value in classes.items() if value.__module__ == module.__name__)
        raise UsageError(
            f"{file} defines no agent class (it defines {others or 'no classes'}); "
            "subclass one from agent_sdk, such as TwoDaysTwoCampaignsAgent"
        )


def _forget_helpers() -> None:
    """Two agents may each have a `helpers.py`, and the second must get its own."""
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        own = (str(Path(folder, top)) for folder in _folders)
        if (
            top not in ("agent_sdk", "sample_agents", "server")
            and file.startswith(tuple(own))
            and not is_game_code(file)
        ):
            del sys.modules[name]


def _import(path: Path) -> ModuleType:
    folder = str(path.parent)
    if _folders - {folder}:
        _forget_helpers()
    _folders.add(folder)
    sys.path.insert(0, folder)
    name = f"_arena_agent_{derive(ascii(path))[:12]}"
    loader = SourceFileLoader(name, str(path))
    module = importlib.util.module_from_spec(ModuleSpec(name, loader, origin=str(path)))
    module.__file__ = str(path)
    sys.modules[name] = module
    # No __pycache__ in the student's folder.
    writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        loader.exec_module(module)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise BrokenAgent(fault_from(error)) from None
    finally:
        sys.dont_write_bytecode = writes_none
    return module
