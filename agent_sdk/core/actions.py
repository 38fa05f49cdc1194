"""Checking an action, in the same way at the Table and on the agent's side of a wire."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from agent_sdk.core.errors import InvalidAction, describe_invalid
from agent_sdk.core.game import Game
from agent_sdk.core.plain import Plain, adapter, dump
from agent_sdk.core.text import show

_ACTION_BYTES = 100_000

Check = Callable[[Any, Any], Plain]


def _typed(shape: Any, action: Any) -> Any:
    """By way of JSON, so that an action is judged alike whether or not it crossed a wire."""
    if action is None:
        raise InvalidAction("the agent returned None; is a `return` missing?")
    try:
        text = json.dumps(to_jsonable_python(action, fallback=lambda numpy: numpy.tolist()), allow_nan=False)
    except (ValueError, AttributeError):
        raise InvalidAction(f"the agent returned {show(action)}; an action is plain data with finite numbers") from None
    if len(text) > _ACTION_BYTES:
        raise InvalidAction(f"the action is larger than the limit of {_ACTION_BYTES:,} bytes of JSON")
    try:
        return adapter(shape).validate_json(text, strict=True)
    except ValidationError as error:
        raise InvalidAction(f"the agent returned {show(action)}: {describe_invalid(error.errors())}") from None


def _check_typed(kind: type[Game], observation: Any, action: Any) -> Plain:
    try:
        checked = kind.check(observation, _typed(kind.action_type, action))
    except InvalidAction as error:
        error.rest = None if error.rest is None else dump(kind.action_type, error.rest)
        raise
    if checked is None:
        raise InvalidAction(f"the check of {kind.kind} returned None, where it must return the action")
    return dump(kind.action_type, checked)


def checker(kind: type[Game]) -> Check:
    """From an observation and whatever an agent returned to new plain data. It raises if the action is invalid."""
    return kind.check if kind.plain_actions else partial(_check_typed, kind)
