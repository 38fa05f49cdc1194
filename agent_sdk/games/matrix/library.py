"""The built-in games, and reading one from a file."""

from dataclasses import replace
from functools import cache
from importlib.resources import files
from itertools import product

import numpy as np

from agent_sdk.core.text import one_line
from agent_sdk.games.matrix.files.nfg import read_nfg
from agent_sdk.games.matrix.files.plain_numbers import read_numbers
from agent_sdk.games.matrix.files.source import Source
from agent_sdk.games.matrix.files.toml import read_toml
from agent_sdk.games.matrix.payoffs import PayoffTable

BUILT_IN = ("kota", "costly-rps", "rps", "prisoners-dilemma", "battle-of-the-sexes", "chicken", "lemonade")

_SPOTS = 12


def read_table(filename: str, text: str) -> PayoffTable:
    source, name = Source(filename, text), filename.lower()
    if name.endswith(".nfg") or source.text.lstrip().startswith("NFG "):
        table = read_nfg(source)
    else:
        table = read_toml(source) if name.endswith(".toml") else read_numbers(source)
    return replace(table, title=one_line(table.title, 200) or filename)


def _lemonade_payoff(own: int, others: list[int]) -> int:
    together = 1 + others.count(own)
    if together > 1:
        return 6 if together == 2 else 8
    ahead = [(other - own) % _SPOTS for other in others]
    return min(ahead) + _SPOTS - max(ahead)


def _lemonade() -> PayoffTable:
    payoffs = np.zeros((3, _SPOTS, _SPOTS, _SPOTS))
    for player, spots in product(range(3), product(range(_SPOTS), repeat=3)):
        payoffs[player][spots] = _lemonade_payoff(spots[player], [*spots[:player], *spots[player + 1 :]])
    return PayoffTable.make("Three sellers pick among 12 spots on a circle, and gain by having room", payoffs)


def builtin_text(game_id: str) -> str:
    return files(__package__).joinpath("builtin", f"{game_id}.toml").read_text(encoding="utf-8")


@cache
def builtin_table(game_id: str) -> PayoffTable:
    if game_id == "lemonade":
        return _lemonade()
    return read_table(f"{game_id}.toml", builtin_text(game_id))
