"""Reading the tables of a game with states from TOML."""

import re
from dataclasses import replace
from typing import Any

from agent_sdk.core.text import one_line, show
from agent_sdk.games.matrix.files.source import MAX_CELLS, Source
from agent_sdk.games.matrix.files.toml import check_keys, offset_of, table_from
from agent_sdk.games.matrix.payoffs import StateTables

MAX_STATES = 100
_KEYS = ("title", "options", "costs", "informed", "states")
_STATE_KEYS = ("name", "chance", "payoffs")
_ROUNDING = 0.011  # so that 0.33, 0.33 and 0.33 will do


def _chance(source: Source, offset: int, given: Any) -> float:
    """A number, or a fraction in quotes."""
    parts = (
        re.fullmatch(r"\s*(\d{1,9}(?:\.\d*)?)\s*(?:/\s*([1-9]\d{0,8}))?\s*", given) if isinstance(given, str) else None
    )
    chance = float(parts[1]) / float(parts[2] or 1) if parts else given
    if isinstance(chance, bool) or not isinstance(chance, int | float) or not 0 < chance <= 1:
        raise source.error(offset, f'a chance is {show(given)}; it must be above 0 and at most 1, such as 0.5 or "2/3"')
    return float(chance)


def _listed(source: Source, given: Any) -> list[tuple[int, dict[str, Any]]]:
    """Each state with its place in the file. They may be written as [[states]], or as [states.NAME]."""
    if isinstance(given, dict):
        given = [{"name": name, **own} if isinstance(own, dict) else own for name, own in given.items()]
    if (
        not isinstance(given, list)
        or not 1 <= len(given) <= MAX_STATES
        or not all(isinstance(it, dict) for it in given)
    ):
        message = f"states must be 1 to {MAX_STATES} sections [[states]], each with a name, a chance and payoffs"
        raise source.error(offset_of(source, "states"), message)
    starts = [found.start() for found in re.finditer(r"^[ \t]*\[+[ \t]*states\b", source.text, re.M | re.I)]
    starts += [offset_of(source, "states")] * len(given)
    return [
        (start, {key.lower(): value for key, value in own.items()}) for start, own in zip(starts, given, strict=False)
    ]


def states_from(source: Source, data: dict[str, Any]) -> StateTables:
    check_keys(source, data, _KEYS, required=("options", "informed"))
    names, chances, tables = list[str](), [], []
    for start, state in _listed(source, data["states"]):
        check_keys(source, state, _STATE_KEYS, required=_STATE_KEYS, start=start)
        if not isinstance(state["name"], str) or one_line(state["name"]) in ("", *names):
            raise source.error(start, "each state needs a name of its own, in quotes")
        names.append(one_line(state["name"]))
        chances.append(_chance(source, offset_of(source, "chance", start), state["chance"]))
        tables.append(table_from(source, data | state, start))
        if len(tables) * tables[0].payoffs[0].size > MAX_CELLS:
            raise source.error(start, f"the states' tables are too large; the limit is {MAX_CELLS:,} cells in all")
    if abs(sum(chances) - 1) > _ROUNDING:
        raise source.error(offset_of(source, "chance"), f"the chances add up to {sum(chances):g}; they must make 1")
    players, given = range(1, tables[0].players + 1), data["informed"]
    informed = given if isinstance(given, list) else [given]
    if not all(type(each) is int and each in players for each in informed):
        message = f"informed is {show(given)}; list the players who are told the state, from 1 to {len(players)}"
        raise source.error(offset_of(source, "informed"), message)
    title = one_line(tables[0].title, 200) or source.filename
    return StateTables(
        tuple(names),
        tuple(chance / sum(chances) for chance in chances),
        tuple(replace(table, title=title) for table in tables),
        tuple(sorted({player - 1 for player in informed})),
    )
