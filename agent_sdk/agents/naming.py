"""What standings call an agent."""

import ast
import inspect
import logging
import textwrap
from types import FunctionType

from agent_sdk.core.agent import Agent, as_written
from agent_sdk.core.text import one_line, visible

logger = logging.getLogger("agent_sdk")


def _text(name: object) -> str:
    return line if isinstance(name, str) and visible(line := one_line(name)) else ""


def _assigns_name(method: FunctionType) -> bool:
    if "name" not in method.__code__.co_names:
        return False
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(method.__code__)))
    except (OSError, SyntaxError):  # without its source, assume that it does
        return True
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    return any(node.attr == "name" and isinstance(node.ctx, ast.Store) for node in attributes)


def names_itself(agent: type[Agent]) -> bool:
    """Whether its code assigns to `.name`, so that only an object of it can tell its name."""
    methods = (value for base in agent.__mro__ for value in vars(base).values() if inspect.isfunction(value))
    return any(_assigns_name(as_written(method)) for method in methods)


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
