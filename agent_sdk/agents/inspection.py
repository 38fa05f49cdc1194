"""What can be said of an agent's class before it plays."""

import inspect
from difflib import get_close_matches
from pathlib import PurePath
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from agent_sdk.agents.faults import Fault
from agent_sdk.agents.porting import warn_of_unused_hooks
from agent_sdk.core.agent import Agent, as_written
from agent_sdk.core.protocol.binding import Terms
from agent_sdk.games.registry import kind_named, kind_played_by

_OPTIONAL = ("update", "game_over")


def _line_of(function: Any) -> str | None:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return f"{PurePath(code.co_filename).name}:{code.co_firstlineno}" if code else None


def _required(agent: type[Agent]) -> dict[str, Any]:
    """The methods that the game's agent class leaves for a student to write."""
    return {name: method for base in reversed(agent.__mro__) for name, method in _declared(base).items()}


def _overridden(agent: type[Agent]) -> dict[str, Any]:
    """The methods that a game calls if a student writes them, and that this one has written."""
    ours = [vars(base) for base in agent.__mro__ if base.__module__.startswith("agent_sdk.")]
    declared = {name: members[name] for members in ours for name in _OPTIONAL if name in members}
    return {name: method for name, method in declared.items() if getattr(agent, name) is not method}


_abstract: WeakKeyDictionary[type, dict[str, Any]] = WeakKeyDictionary()


def _declared(base: type) -> dict[str, Any]:
    if base not in _abstract:
        members = vars(base).items()
        _abstract[base] = {name: value for name, value in members if inspect.isfunction(value) and _is_abstract(value)}
    return _abstract[base]


def _is_abstract(method: Any) -> bool:
    return getattr(method, "__isabstractmethod__", None) is True


def method_line(agent: type[Agent]) -> str | None:
    """Where the method that returns the agent's actions begins."""
    return next((_line_of(getattr(agent, name)) for name in _required(agent)), None)


def _shape(function: Any) -> object:
    """Equal for two functions only if they can be called alike."""
    if type(function) is not FunctionType:
        return None
    code = function.__code__
    return code.co_argcount, code.co_kwonlyargcount, code.co_flags & inspect.CO_COROUTINE


def _method_problem(agent: type[Agent], name: str, declared: Any) -> Fault | None:
    method, declared = as_written(getattr(agent, name)), as_written(declared)
    if method is not declared and _shape(method) == _shape(declared):  # as nearly always; `inspect` is slow
        return None
    parameters = list(inspect.signature(declared).parameters)[1:]
    wanted = f"def {name}({', '.join(('self', *parameters))})"
    if method is declared:
        base = agent.__base__
        own = {key: value for key, value in vars(agent).items() if inspect.isfunction(value) and not hasattr(base, key)}
        close = get_close_matches(name, own, n=1)
        found = f", but it has {close[0]}" if close else ""
        where = _line_of(own[close[0]]) if close else None
        return Fault("exception", f"{agent.__name__} has no method {name}{found}; write `{wanted}`", where)
    if inspect.iscoroutinefunction(method):
        return Fault("exception", f"{name} can't be async; write `{wanted}`", _line_of(method))
    if inspect.isfunction(inspect.getattr_static(agent, name)):
        try:
            inspect.signature(method, follow_wrapped=False).bind(None, *parameters)
        except TypeError:
            return Fault("exception", f"{name} has the wrong parameters; write `{wanted}`", _line_of(method))
    return None


def _class_problem(agent: type[Agent]) -> Fault | None:
    """A method that is missing, misspelt or has the wrong parameters."""
    required = _required(agent)
    if not required and kind_played_by(agent) is None:
        return Fault("exception", f"{agent.__name__} must subclass the agent class of a game, not Agent itself")
    problems = (_method_problem(agent, name, declared) for name, declared in (required | _overridden(agent)).items())
    return next(filter(None, problems), None)


_problems: WeakKeyDictionary[type[Agent], Fault | None] = WeakKeyDictionary()


def class_problem(agent: type[Agent]) -> Fault | None:
    """Asked of every new agent. The cache holds classes weakly, since a file's class is made anew for each game."""
    if agent not in _problems:
        _problems[agent] = _class_problem(agent)
        warn_of_unused_hooks(agent)
    return _problems[agent]


def mismatch(agent: type[Agent], terms: Terms) -> str | None:
    """Why the agent can't play this game, if it can't."""
    kind = kind_named(terms.kind)
    if issubclass(agent, kind.agent_type):
        return kind.refusal(agent, terms)
    own = kind_played_by(agent)
    plays = f"plays {own.kind} games" if own else "plays another game" if _required(agent) else "plays no game"
    return f"{agent.name} {plays}, but {terms.id} needs a subclass of {kind.agent_type.__name__}"
