"""Checking an action, in the same way at the Table and on the agent's side of a wire."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from agent_sdk.core.errors import GameError, InvalidAction
from agent_sdk.core.game import Game
from agent_sdk.core.plain import Plain


@cache
def _takes_self(method: Callable[..., Any]) -> bool:
    return inspect.isfunction(method) and list(inspect.signature(method).parameters)[:1] == ["self"]


def require_static(kind: type[Game], *names: str) -> None:
    for name in names:
        if _takes_self(getattr(kind, name)):
            raise GameError(f"`{name}` takes `self`, but it is called on the class; make it a @staticmethod")


class ActionChecker:
    """A `check` that takes `self` gets a game made from the settings alone, which is all that an agent's side has."""

    def __init__(self, kind: type[Game], settings: Mapping[str, Any]) -> None:
        def method(name: str) -> Any:
            owner = kind.create(kind.kind, dict(settings)) if _takes_self(getattr(kind, name)) else kind
            return getattr(owner, name)

        self._check, self._parse = method("check"), method("parse_action")
        self._read, self._dump = kind.read_action, kind.dump_action
        self.check: Callable[[Any, Any], Plain] = self._check if kind.plain_actions else self._convert_and_check
        """From an observation and whatever an agent returned to new plain data. It raises if the action is invalid."""

    def _convert_and_check(self, observation: Any, returned: Any) -> Plain:
        try:
            action = self._check(observation, self._read(returned))
        except InvalidAction as error:
            if error.rest is not None:
                error.rest = self._dump(error.rest)
            raise
        return self._dump(action)

    def check_again(self, observation: Any, data: Plain) -> Plain:
        """The same, for an action from a wire or a record."""
        return self.check(observation, self._parse(data))
