"""An agent with some of its parameters set."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from agent_sdk.agents.imports import PROCESS_LOCK
from agent_sdk.agents.loader import AgentFile, ScopedFactory
from agent_sdk.core.agent import Agent, AgentFactory
from agent_sdk.core.errors import UsageError, suggestion
from agent_sdk.core.text import show

T = TypeVar("T")
ClassAttributes = dict[tuple[type, str], Any]
"""Values, by the class that defines the attribute and by its name."""


def _attribute_owners(agent: AgentFactory) -> dict[str, type]:
    """For each class attribute that can be a parameter, the class that defines it."""
    owners: dict[str, type] = {}
    for base in getattr(agent, "__mro__", ()):
        if base.__module__.startswith("agent_sdk"):
            continue
        for name, value in vars(base).items():
            if not name.startswith("_") and name != "name" and not hasattr(value, "__get__"):
                owners.setdefault(name, base)
    return owners


def _arguments_and_attributes(agent: AgentFactory, values: Mapping[str, Any]) -> tuple[dict[str, Any], ClassAttributes]:
    """Each value goes to the argument and to the class attribute of its name, whichever there are."""
    # The class's own signature may be that of `__new__`.
    parameters = inspect.signature(partial(agent.__init__, None) if inspect.isclass(agent) else agent).parameters
    named = [name for name, it in parameters.items() if it.kind in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY)]
    takes_any = any(it.kind is it.VAR_KEYWORD for it in parameters.values())
    owners = _attribute_owners(agent)
    known = list(dict.fromkeys([*named, *owners]))
    for key in values:
        if key not in known and not takes_any:
            raise UsageError(
                f"{getattr(agent, '__name__', 'the agent')} has no parameter {show(key)}{suggestion(key, known)}; "
                f"it has {', '.join(known) or 'none'}. A parameter is an argument of __init__, or a class attribute"
            )
    arguments = {key: value for key, value in values.items() if key in named or key not in owners}
    return arguments, {(owners[key], key): value for key, value in values.items() if key in owners}


class _TunedSeat:
    """A scope for one seat's code, in which the agent's class holds that seat's values.

    The class itself must hold them, since code may read `MyAgent.SHARE`. Between the seat's turns it has its own
    values back, since an opponent may be made from the same class.
    """

    def __init__(self, agent: AgentFactory, values: Mapping[str, Any]) -> None:
        self._agent, self._values = agent, values
        self._modules = agent.modules() if isinstance(agent, AgentFile) else None
        self._set_aside: ClassAttributes = {}

    def make(self) -> Agent:
        """Call it within `run`."""
        agent, values = self._agent, self._values
        if isinstance(agent, AgentFile):  # which starts every game afresh, even if it changes a list that it is given
            agent, values = agent.load(self._modules), deepcopy(values)
        arguments, self._set_aside = _arguments_and_attributes(agent, values)
        self._exchange()
        return agent(**arguments)

    def _exchange(self) -> None:
        for (owner, name), value in self._set_aside.items():
            self._set_aside[owner, name] = getattr(owner, name, None)
            setattr(owner, name, value)

    def run(self, code: Callable[..., T], *args: Any) -> T:
        with PROCESS_LOCK:
            self._exchange()
            try:
                return self._modules.run(code, *args) if self._modules else code(*args)
            finally:
                self._exchange()


@dataclass(frozen=True)
class Tuned(ScopedFactory):
    agent: AgentFactory
    values: Mapping[str, Any]

    def for_one_game(self) -> tuple[AgentFactory, _TunedSeat]:
        seat = _TunedSeat(self.agent, self.values)
        return seat.make, seat


def check_parameters(agent: AgentFactory, names: Mapping[str, Any]) -> None:
    """Refuse a parameter that the agent lacks."""
    _arguments_and_attributes(agent.load() if isinstance(agent, AgentFile) else agent, names)
