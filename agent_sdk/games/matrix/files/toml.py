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

MAX_MB = 2  # the parser is slow, and it must finish before the table's size is known

_KEYS = ("title", "options", "payoffs", "costs")


def parse(source: Source) -> dict[str, Any]:
    if len(source.text.encode(errors="replace")) > MAX_MB * 2**20:
        raise source.error(
            0, f"a TOML game is too large; the limit is {MAX_MB} MB. Write a large table as plain numbers or .nfg"
        )
    try:
        return {key.lower(): value for key, value in tomllib.loads(source.text).items()}
    except (ValueError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        last = source.text.rstrip().count("\n") + 1
        raise UsageError(
            f"{source.filename}:{line[1] if line else last}: not valid TOML: {one_line(str(error), 200)}"
        ) from None


def offset_of(source: Source, key: str, start: int = 0) -> int:
    found = re.compile(rf"^[ \t\[]*{re.escape(key)}\b", re.MULTILINE | re.IGNORECASE).search(source.text, start)
    return found.start() if found else start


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
    offset, options = offset_of(source, "options"), _for_each_player(value, 2)
    if not isinstance(options, list) or not all(isinstance(own, list) for own in options):
        raise source.error(offset, "options must be a list of names, or one such list for each player")
    source.cells([len(own) for own in options], offset)
    names = [[one_line(name) if isinstance(name, str) else "" for name in own] for own in options]
    if any("" in own or len(set(own)) < len(own) for own in names):
        raise source.error(offset, "each of a player's options needs a name of its own, in quotes")
    return names


def check_keys(
    source: Source, data: dict[str, Any], keys: Sequence[str], *, required: Sequence[str], start: int = 0
) -> None:
    """Refuse unknown and missing keys in the file, or in the section that begins at `start`."""
    for key in data:
        if key not in keys:
            message = f"there is no key {show(key)}{suggestion(key, keys)}; the keys are {', '.join(keys)}"
            raise source.error(offset_of(source, key, start), message)
    for key in required:
        if key not in data:
            raise source.error(start, f"{'this section' if start else 'the file'} has no {key}")


def read_toml(source: Source) -> PayoffTable:
    data = parse(source)
    check_keys(source, data, _KEYS, required=("options", "payoffs"))
    return table_from(source, data)


def table_from(source: Source, data: dict[str, Any], start: int = 0) -> PayoffTable:
    options = _options(source, data["options"])
    shape = [*map(len, options), len(options)]
    numbers = list(_numbers(source, offset_of(source, "payoffs", start), "payoffs", data["payoffs"], shape))
    costs = None
    if "costs" in data:
        offset, given = offset_of(source, "costs"), _for_each_player(data["costs"], len(options))
        if not isinstance(given, list) or len(given) != len(options):
            raise source.error(offset, f"costs must be one list, or one for each of the {len(options)} players")
        costs = [list(_numbers(source, offset, "costs", own, [n])) for own, n in zip(given, shape, strict=False)]
    payoffs = np.moveaxis(np.array(numbers, dtype=float).reshape(shape), -1, 0)
    return PayoffTable.make(str(data.get("title", "")), payoffs, options, costs)
