"""What standings call an agent."""

import dis
import inspect
import logging

from agent_sdk.core.agent import Agent, as_written
from agent_sdk.core.text import one_line, visible

logger = logging.getLogger("agent_sdk")


def _text(name: object) -> str:
    return line if isinstance(name, str) and visible(line := one_line(name)) else ""


def names_itself(agent: type[Agent]) -> bool:
    """Whether its code assigns to `.name`, so that only an object of it can tell its name."""
    methods = (
        as_written(value) for base in agent.__mro__ for value in vars(base).values() if inspect.isfunction(value)
    )
    codes = (code for method in methods if "name" in (code := method.__code__).co_names)
    return any(
        (step.opname, step.argval) == ("STORE_ATTR", "name")
        for code in codes
        if code is not Agent.__init_subclass__.__func__.__code__  # type: ignore[attr-defined]
        for step in dis.get_instructions(code)
    )


def agent_name(agent: type[Agent] | Agent) -> str:
    """The name that the class sets; else the one that `__init__` does; else the class's own."""
    if isinstance(agent, type):
        return _text(agent.name) or agent.__name__
    usual, own = agent_name(type(agent)), _text(vars(agent).get("name"))
    if own and own != usual and type(agent)._arena_named:
        logger.warning(
            "self.name = %r is ignored, because the class sets name = %r. Change that line, or delete it.", own, usual
        )
        return usual
    return own or usual
