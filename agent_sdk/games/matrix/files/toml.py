"""Game files in TOML."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from agent_sdk.core.errors import UsageError, suggestion
from agent_sdk.core.text import one_line, show
from agent_sdk.games.matrix.files.source import Source
from agent_sdk.games.matrix.payoffs import PayoffTable

_KEYS = ("title", "options", "payoffs", "costs")


def _parse(source: Source) -> dict[str, Any]:
    try:
        return {key.lower(): value for key, value in tomllib.loads(source.text).items()}
    except (ValueError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        last = source.text.rstrip().count("\n") + 1
        raise UsageError(
            f"{source.filename}:{line[1] if line else last}: not valid TOML: {one_line(str(error), 200)}"
        ) from None


def _offset(source: Source, key: str) -> int:
    found = re.search(rf"^[ \t\[]*{re.escape(key)}\b", source.text, re.MULTILINE | re.IGNORECASE)
    return found.start() if found else 0


def _numbers(source: Source, offset: int, path: str, value: Any, shape: Sequence[int]) -> Iterator[float]:
    """The numbers of nested lists that must have a shape."""
    if not shape:
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise source.error(offset, f"{path} is {show(value)}, which is not a number")
        yield source.bounded(value, offset)
    elif not isinstance(value, list) or len(value) != shape[0]:
        found = len(value) if isinstance(value, list) else show(value)
        raise source.error(offset, f"expected a list of {shape[0]} in {path}, and found {found}")
    else:
        for index, item in enumerate(value):
            yield from _numbers(source, offset, f"{path}[{index}]", item, shape[1:])


def _for_each_player(value: Any, players: int) -> Any:
    """One list may stand for every player's."""
    return [value] * players if isinstance(value, list) and not any(isinstance(v, list) for v in value) else value


def _options(source: Source, value: Any) -> list[list[str]]:
    offset, options = _offset(source, "options"), _for_each_player(value, 2)
    if not isinstance(options, list) or not all(isinstance(own, list) for own in options):
        raise source.error(offset, "options must be a list of names, or one such list for each player")
    source.cells([len(own) for own in options], offset)
    names = [[one_line(name) if isinstance(name, str) else "" for name in own] for own in options]
    if any("" in own or len(set(own)) < len(own) for own in names):
        raise source.error(offset, "each of a player's options needs a name of its own, in quotes")
    return names


def read_toml(source: Source) -> PayoffTable:
    data = _parse(source)
    for key in data:
        if key not in _KEYS:
            message = f"there is no key {show(key)}{suggestion(key, _KEYS)}; the keys are {', '.join(_KEYS)}"
            raise source.error(_offset(source, key), message)
    for key in ("options", "payoffs"):
        if key not in data:
            raise source.error(0, f"the file has no {key}")
    options = _options(source, data["options"])
    shape = [*map(len, options), len(options)]
    numbers = list(_numbers(source, _offset(source, "payoffs"), "payoffs", data["payoffs"], shape))
    costs = None
    if "costs" in data:
        offset, given = _offset(source, "costs"), _for_each_player(data["costs"], len(options))
        if not isinstance(given, list) or len(given) != len(options):
            raise source.error(offset, f"costs must be one list, or one for each of the {len(options)} players")
        costs = [list(_numbers(source, offset, "costs", own, [n])) for own, n in zip(given, shape, strict=False)]
    payoffs = np.moveaxis(np.array(numbers, dtype=float).reshape(shape), -1, 0)
    return PayoffTable.make(str(data.get("title", "")), payoffs, options, costs)
