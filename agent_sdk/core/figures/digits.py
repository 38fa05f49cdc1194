"""How many decimals it takes for figures to show what a verdict says of them."""

from collections.abc import Iterable

USUAL_DECIMALS = 2
_MOST_DECIMALS = 9
"""Scores that differ by less count as equal."""


def decimals_apart(pairs: Iterable[tuple[float, float]]) -> int:
    """The fewest at which the two figures of each pair read differently. Equal figures ask for none."""
    unequal = [(one, other) for one, other in pairs if abs(one - other) > 10**-_MOST_DECIMALS]
    for decimals in range(USUAL_DECIMALS, _MOST_DECIMALS):
        if all(round(one, decimals) != round(other, decimals) for one, other in unequal):
            return decimals
    return _MOST_DECIMALS


def clear_gap(difference: float | None, margin: float | None) -> list[tuple[float, float]]:
    """For `decimals_apart`: a difference that is beyond its margin must read so, and so must its interval."""
    if difference is None or margin is None or abs(difference) <= margin:
        return []
    return [(abs(difference), margin), (abs(difference) - margin, 0.0)]
