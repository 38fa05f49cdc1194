"""From a file or a folder to the agent's class."""

import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol, TypeVar

from agent_sdk.agents.faults import BrokenAgent, fault_from
from agent_sdk.agents.finding import MAIN, agent_in, is_python, split_class, what_to_send
from agent_sdk.agents.imports import RESERVED, CodeSource, OwnModules, compile_once, importable_names
from agent_sdk.agents.inspection import class_problem
from agent_sdk.core.agent import Agent, AgentFactory
from agent_sdk.core.errors import UsageError
from agent_sdk.core.streams import replace_unencodable_output

T = TypeVar("T")


class Scope(Protocol):
    def run(self, code: Callable[..., T], *args: Any) -> T:
        """Call `code(*args)` with what one agent needs in place."""


class ScopedFactory(ABC):
    """A factory whose agents need something in place while their code runs, such as their own modules."""

    @abstractmethod
    def for_one_game(self) -> tuple[AgentFactory, Scope]:
        """What makes the agent, and the scope in which to make it and to play each of its turns."""

    def __call__(self) -> Agent:
        make, scope = self.for_one_game()
        return scope.run(make)


@dataclass(frozen=True)
class AgentFile(ScopedFactory):
    """Where an agent's class is. It is a factory, and unless it keeps its state it can go to another process."""

    path: Path
    class_name: str | None = None
    _: KW_ONLY
    named_by_folder: bool = False
    code_of: CodeSource = compile_once
    kept_modules: OwnModules | None = None
    """The modules that all its games share, as a live agent's do. Without them, each game imports the files anew."""
    temporary_folder: object = None
    """Holds the files of an agent that came in a zip, which are removed when nothing refers to this any more."""

    @classmethod
    def in_submission(cls, folder: Path, main: str, code_of: CodeSource = compile_once) -> "AgentFile":
        """`main` is the FILE or FILE:Class of a submission whose files are in `folder`."""
        name, class_name = split_class(main)
        return cls(folder / name, class_name, named_by_folder=True, code_of=code_of)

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
        return cls(path.absolute(), class_name, named_by_folder=is_folder)

    @property
    def has_folder(self) -> bool:
        """Whether it is submitted with the files around it. Only then can it have data to open."""
        return self.named_by_folder or self.path.name == MAIN

    @property
    def keep_state(self) -> bool:
        return self.kept_modules is not None

    def keeping_state(self) -> "AgentFile":
        """The same agent, with modules that last from game to game."""
        return replace(self, kept_modules=OwnModules(self.path, self.code_of, in_folder=self.has_folder, kept=True))

    def modules(self) -> OwnModules:
        """For one game."""
        return self.kept_modules or OwnModules(self.path, self.code_of, in_folder=self.has_folder, kept=False)

    def for_one_game(self) -> tuple[AgentFactory, OwnModules]:
        modules = self.modules()
        return partial(self._make, modules), modules

    def _make(self, modules: OwnModules) -> Agent:
        return self.load(modules)()

    def hidden_files(self) -> list[str]:
        """Files beside it that it imports by name, where Python may well give it another module."""
        source = self.path.read_text(encoding="utf-8", errors="replace")
        names = (importable_names(str(self.path.parent)) & RESERVED) - {self.path.stem, "agent_sdk", "sample_agents"}
        return [f"{name}.py" for name in sorted(names) if re.search(rf"\b(import|from) .*\b{name}\b", source)]

    def load(self, modules: OwnModules | None = None) -> type[Agent]:
        """The class. Raises `BrokenAgent` if the student's code fails, and `UsageError` if there is no one class."""
        modules = modules or self.modules()
        replace_unencodable_output()
        try:
            module = modules.run(modules.import_main)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise BrokenAgent(fault_from(error)) from None
        agent = self._pick(module)
        if problem := class_problem(agent):
            raise BrokenAgent(problem, agent)
        return agent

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
