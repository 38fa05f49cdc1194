"""Mixed equilibria of two-player games, through Nashpy."""

import math
import warnings
from itertools import combinations
from typing import NamedTuple

import numpy as np

from agent_sdk.games.matrix.explain import describe_choices
from agent_sdk.games.matrix.payoffs import Numbers, PayoffTable

_MOST_SUPPORTS = math.comb(16, 8)  # an 8 x 8 game, which takes a few seconds
_MOST_OPTIONS = 30
_CLOSE = 1e-9


class Mixed(NamedTuple):
    notes: list[str]
    equilibria: list[list[list[float]]] | None = None
    """Pure ones included; None if they weren't looked for."""
    degenerate: bool | None = None


def _scaled(gains: Numbers) -> Numbers:
    """Gains from 1 to 2, which have the same equilibria and suit fixed tolerances."""
    scaled: Numbers = 1 + (gains - gains.min()) / (np.ptp(gains) or 1)
    return scaled


def _has_spare_best_reply(gains: Numbers) -> bool:
    """Whether some mix of k columns has more than k best rows: a vertex of {y >= 0, gains y <= 1} on too many faces."""
    rows, columns = gains.shape
    faces, bounds = np.vstack([gains, -np.eye(columns)]), np.r_[np.ones(rows), np.zeros(columns)]
    chosen = np.array(list(combinations(range(rows + columns), columns)))
    chosen = chosen[np.abs(np.linalg.det(faces[chosen])) > 1e-13]
    slack = bounds - np.linalg.solve(faces[chosen], bounds[chosen][..., None])[..., 0] @ faces.T
    return bool(((slack > -_CLOSE).all(axis=1) & ((slack < _CLOSE).sum(axis=1) > columns)).any())


def mixed_equilibria(table: PayoffTable) -> Mixed:
    rows, columns = map(len, table.options)
    if max(rows, columns) > _MOST_OPTIONS or math.comb(rows + columns, rows) > _MOST_SUPPORTS:
        return Mixed(["Mixed equilibria: not looked for, since the search would take too long beyond 8 x 8."])
    try:
        import nashpy
    except ImportError:
        return Mixed(["Mixed equilibria need the extra `analysis`: pip install '.[analysis]' in a clone."])
    first, second = map(_scaled, table.net_gains)
    found = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Nashpy guesses at degeneracy from the count; it is tested below
        for x, y in nashpy.Game(first, second).support_enumeration(non_degenerate=True, tol=_CLOSE):
            found.append([x.round(12).tolist(), y.round(12).tolist()])
    degenerate = _has_spare_best_reply(first) or _has_spare_best_reply(second.T)
    mixes = [
        " against ".join(
            f"({describe_choices(names, mix, len(mix))})" for names, mix in zip(table.options, each, strict=True)
        )
        for each in found
        if min(map(max, each)) < 1
    ]
    notes = [f"Mixed equilibrium: {mix}" for mix in mixes] or ["Mixed equilibria: none found besides pure ones"]
    if degenerate:
        notes.append("The game is degenerate, so it may have more equilibria than these.")
    return Mixed(notes, found, degenerate)
