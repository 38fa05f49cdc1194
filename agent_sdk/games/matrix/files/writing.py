"""Writing a matrix game's definition as a TOML game file."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np


def _lines(values: Mapping[str, Any]) -> Iterator[str]:
    """Texts, finite numbers and lists are written alike in JSON and in TOML."""
    for key, value in values.items():
        if key == "payoffs":  # a definition has a table for each player, and a file has cells
            rows = np.moveaxis(np.array(value), 0, -1).tolist()
            yield from ("payoffs = [", *(f"    {json.dumps(row)}," for row in rows), "]")
        elif key == "informed":
            yield f"informed = {[seat + 1 for seat in value]}"
        elif key != "states":
            yield f"{key} = {json.dumps(value, ensure_ascii=False)}"
    for state in values.get("states", ()):
        yield from ("", "[[states]]", *_lines(state))


def definition_as_toml(definition: Mapping[str, Any]) -> str:
    return "".join(f"{line}\n" for line in _lines(definition))
