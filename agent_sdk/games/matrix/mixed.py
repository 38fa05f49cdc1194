"""Mixed equilibria of two-player games, through Nashpy."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from agent_sdk.games.matrix.explain import describe_choices
from agent_sdk.games.matrix.payoffs import Numbers, PayoffTable

_MOST_SUPPORTS = math.comb(16, 8)  # an 8 x 8 game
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


def _vertices(gains: Numbers) -> dict[tuple[float, ...], tuple[set[int], set[int]]]:
    """The mixes of columns at the best-reply polytope's vertices, each with the columns played and the best rows."""
    import nashpy

    if gains.shape[1] == 1:  # Qhull needs two dimensions
        points = [np.ones(1)]
    else:
        points = [at for at, _ in nashpy.polytope.non_trivial_vertices(nashpy.polytope.build_halfspaces(gains))]
    vertices = {}
    for mix in sorted({tuple(((at / at.sum()).round(12) + 0.0).tolist()) for at in points}, reverse=True):
        earned = gains @ mix
        played, best = np.flatnonzero(np.array(mix) > _CLOSE), np.flatnonzero(earned > earned.max() - _CLOSE)
        vertices[mix] = set(played.tolist()), set(best.tolist())
    return vertices


def mixed_equilibria(table: PayoffTable) -> Mixed:
    rows, columns = map(len, table.options)
    if max(rows, columns) > _MOST_OPTIONS or math.comb(rows + columns, rows) > _MOST_SUPPORTS:
        return Mixed(["Mixed equilibria: not looked for, since the search would take too long beyond 8 x 8."])
    first, second = map(_scaled, table.net_gains)
    try:
        row_mixes, column_mixes = _vertices(second.T), _vertices(first)
    except ImportError:
        return Mixed(["Mixed equilibria need the extra `analysis`: pip install '.[analysis]' in a clone."])
    # Nashpy's own searches won't do: that by supports loses equilibria to rounding, and that by vertices is too slow.
    found = [
        [list(x), list(y)]
        for x, (played_rows, best_columns) in row_mixes.items()
        for y, (played_columns, best_rows) in column_mixes.items()
        if played_rows <= best_rows and played_columns <= best_columns
    ]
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
