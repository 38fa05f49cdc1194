"""Plain data: all that crosses a wire or goes into a record."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic import TypeAdapter

Plain = Any
"""Data that JSON holds without loss, where its shape is up to a game."""

adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def dump(shape: Any, value: Any) -> Plain:
    """`value` must be of the type `shape`."""
    return adapter(shape).dump_python(value, mode="json", warnings="error")


def through_json(data: Plain) -> Plain:
    """A copy, as the other end of a wire would get it."""
    return json.loads(json.dumps(data, allow_nan=False))
