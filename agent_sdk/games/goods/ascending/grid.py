"""The goods of `lsvm` on their grid, and what a set of them is worth."""

import math
from collections.abc import Iterable, Iterator, Mapping

from agent_sdk.games.goods.bids import names

ROWS, COLUMNS = 3, 6
GOODS = names(ROWS * COLUMNS)
PLACES = {good: divmod(index, COLUMNS) for index, good in enumerate(GOODS)}
_SYNERGY = {"national": (320, 10), "regional": (160, 4)}


def steps(one: str, other: str) -> int:
    return sum(abs(a - b) for a, b in zip(PLACES[one], PLACES[other], strict=True))


NEIGHBOURS = {good: frozenset(other for other in GOODS if steps(good, other) == 1) for good in GOODS}


def groups(goods: Iterable[str]) -> Iterator[list[str]]:
    """The goods that touch along an edge, in the same order wherever it is worked out."""
    left = set(goods)
    while left:
        group = [min(left)]
        left.remove(group[0])
        for good in group:  # it grows meanwhile
            found = NEIGHBOURS[good] & left
            left -= found
            group += found
        yield sorted(group)


def worth_of(goods: Iterable[str], role: str, values: Mapping[str, float]) -> float:
    a, b = _SYNERGY[role]
    return math.fsum(
        math.fsum(map(values.__getitem__, group)) * (1 + a / (100 * (1 + math.exp(b - len(group)))))
        for group in groups(goods)
    )
