"""An agent with some of its parameters set."""

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any

from agent_sdk.core.agent import Agent, AgentFactory
from agent_sdk.core.errors import UsageError, suggestion
from agent_sdk.core.text import show


def _own_attributes(agent: Any) -> list[str]:
    bases = [base for base in getattr(agent, "__mro__", ()) if not base.__module__.startswith("agent_sdk")]
    found = ((name, value) for base in bases for name, value in vars(base).items())
    return [name for name, value in found if name[0] != "_" and name != "name" and not hasattr(value, "__get__")]


def tuned(agent: AgentFactory, values: Mapping[str, Any]) -> AgentFactory:
    """Each value goes to the argument of that name, or else replaces the class's attribute."""
    if not values:
        return agent
    # Not the class's own signature, which is that of `Agent.__new__`.
    parameters = inspect.signature(partial(agent.__init__, None) if inspect.isclass(agent) else agent).parameters
    named = [name for name, it in parameters.items() if it.kind in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY)]
    own = _own_attributes(agent)
    attributes = {key: value for key, value in values.items() if key in own and key not in named}
    takes_any = any(it.kind is it.VAR_KEYWORD for it in parameters.values())
    for key in values:
        if key not in (*named, *own) and not takes_any:
            known = f"it has {', '.join([*named, *own])}" if named or own else "it has none"
            raise UsageError(
                f"{getattr(agent, '__name__', 'the agent')} has no parameter {show(key)}"
                f"{suggestion(key, [*named, *own])}; {known}. "
                "A parameter is an argument of __init__, or a class attribute"
            )
    if attributes and inspect.isclass(agent) and issubclass(agent, Agent):
        agent = type(agent.__name__, (agent,), attributes | {"__module__": agent.__module__})
    return partial(agent, **{key: value for key, value in values.items() if key not in attributes})
