"""95% intervals by Student's t. One quantile doesn't justify SciPy's size and start-up time; a test compares them."""

import math
from functools import lru_cache
from statistics import NormalDist
from typing import Final

import numpy as np
from numpy.typing import ArrayLike

TOO_FEW: Final = "too few games to tell"
"""The verdict wherever there is no margin."""


def _within(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) * tan(angle)), by the finite series for whole degrees of freedom."""
    odd = freedom % 2
    term, total = math.cos(angle) if odd else 1.0, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    return 2 / math.pi * (angle + math.sin(angle) * total) if odd else math.sin(angle) * total


@lru_cache(maxsize=4096)
def t_quantile(freedom: int, missed: float = 0.05) -> float:
    """The 97.5% point, or that of an interval which misses with another chance than 5%."""
    if freedom > 1000:
        z = NormalDist().inv_cdf(1 - missed / 2)
        return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if _within(middle, freedom) < 1 - missed else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def margin_from(count: int, variance: float) -> float | None:
    """Half the width of the interval for a mean of `count` values with this sample variance."""
    return t_quantile(count - 1) * math.sqrt(variance / count) if count > 1 else None


def margin_of(values: ArrayLike) -> float | None:
    sample = np.asarray(values, dtype=float)
    return margin_from(len(sample), float(sample.var(ddof=1))) if len(sample) > 1 else None
