"""From a file or a folder to the agent's class."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from agent_sdk.agents.faults import BrokenAgent, fault_from
from agent_sdk.agents.finding import MAIN, agent_in, is_python, split_class, what_to_send
from agent_sdk.agents.imports import RESERVED, OwnModules, importable_names
from agent_sdk.agents.inspection import class_problem
from agent_sdk.agents.tuning import tuned
from agent_sdk.core.agent import Agent
from agent_sdk.core.errors import UsageError

_kept: dict[Path, OwnModules] = {}


@dataclass(frozen=True)
class AgentFile:
    """Where an agent's class is. Calling it makes an agent, so it is a factory that can go to another process."""

    path: Path
    class_name: str | None = None
    named_by_folder: bool = field(default=False, kw_only=True)
    keep_state: bool = False
    """Whether its modules last from game to game, as a live agent's do. On the server they never do."""
    parameters: Mapping[str, Any] = field(default_factory=dict, kw_only=True, hash=False)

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

    def modules(self) -> OwnModules:
        """For one game."""
        return self._kept_modules() if self.keep_state else OwnModules(self.path, in_folder=self.has_folder, kept=False)

    def _kept_modules(self) -> OwnModules:
        if self.path not in _kept:
            _kept[self.path] = OwnModules(self.path, in_folder=self.has_folder, kept=True)
        return _kept[self.path]

    def hidden_files(self) -> list[str]:
        """Files beside it that it imports by name, where Python may well give it another module."""
        source = self.path.read_text(encoding="utf-8", errors="replace")
        names = (importable_names(str(self.path.parent)) & RESERVED) - {self.path.stem, "agent_sdk", "sample_agents"}
        return [f"{name}.py" for name in sorted(names) if re.search(rf"\b(import|from) .*\b{name}\b", source)]

    def load(self) -> type[Agent]:
        """The class. Raises `BrokenAgent` if the student's code fails, and `UsageError` if there is no one class."""
        own = OwnModules.active
        if own is None or own.file != self.path:
            own = self._kept_modules()
        try:
            with own:
                module = own.import_main()
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise BrokenAgent(fault_from(error)) from None
        agent = self._pick(module)
        if problem := class_problem(agent):
            raise BrokenAgent(problem, agent)
        return agent

    def __call__(self) -> Agent:
        return tuned(self.load(), self.parameters)()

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
