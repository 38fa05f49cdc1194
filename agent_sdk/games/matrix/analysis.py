"""What game theory says about one round, judged by net gains."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent_sdk.core.documents.story import Account, Cell, Section
from agent_sdk.games.matrix.explain import describe_choices
from agent_sdk.games.matrix.grids import CELLS_SHOWN, grid
from agent_sdk.games.matrix.payoffs import Numbers, PayoffTable

CLOSE = 1e-9
_LISTED = 12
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


def best_replies(table: PayoffTable) -> list[NDArray[np.bool_]]:
    return [gains >= gains.max(axis=player, keepdims=True) - CLOSE for player, gains in enumerate(table.net_gains)]


def dominant_options(table: PayoffTable) -> list[dict[str, int]]:
    """An option that is a best reply to everything, if a player has just one; strictly so if no other ever is."""
    found = []
    for player, best in enumerate(best_replies(table)):
        by_option = np.moveaxis(best, player, 0).reshape(len(table.options[player]), -1)
        always = np.flatnonzero(by_option.all(axis=1))
        if len(always) == 1:
            strictly = bool(by_option.any(axis=1).sum() == 1)
            found.append({"player": player, "option": int(always[0]), "strictly": strictly})
    return found


def pure_equilibria(table: PayoffTable) -> list[list[int]]:
    return list(np.argwhere(np.logical_and.reduce(best_replies(table))).tolist())


def _listing(table: PayoffTable, outcomes: list[list[int]]) -> str:
    more = f", and {len(outcomes) - _LISTED:,} more" if len(outcomes) > _LISTED else ""
    return ", ".join(map(table.label, outcomes[:_LISTED])) + more or "none"


def analyse(table: PayoffTable) -> Account:
    dominant, pure = dominant_options(table), pure_equilibria(table)
    joint = table.net_gains.sum(axis=0)
    best = np.argwhere(joint >= joint.max() - CLOSE).tolist()
    dominance = "; ".join(
        f"{table.options[each['player']][each['option']]} for player {each['player'] + 1} "
        + ("(strictly)" if each["strictly"] else "(weakly)")
        for each in dominant
    )
    findings = [
        f"Dominant options: {dominance or 'none'}",
        f"Pure equilibria: {_listing(table, pure)}",
        f"Best joint outcome, {joint.max():zg} in all: {_listing(table, best)}",
    ]
    data: dict[str, object] = {
        **table.to_plain(),
        "net_gains": table.net_gains.tolist(),
        "dominant_options": dominant,
        "pure_equilibria": pure,
        "best_joint_outcomes": best,
    }
    if table.players == 2:
        mixed = mixed_equilibria(table)
        findings += mixed.notes
        data |= {"mixed_equilibria": mixed.equilibria, "degenerate": mixed.degenerate}
    sections = [Section("", notes=[table.title]), grid("Payoffs", table, table.payoffs)]
    if any(map(any, table.costs)):
        costs: list[list[Cell]] = [
            [player + 1, ", ".join(f"{name}: {cost:g}" for name, cost in zip(names[:CELLS_SHOWN], own, strict=False))]
            for player, (names, own) in enumerate(zip(table.options, table.costs, strict=True))
        ]
        sections += [Section("Costs", ["Player", "Costs"], costs), grid("Net gains", table, table.net_gains)]
    else:
        findings.insert(0, "No option has a cost, so the net gains are the payoffs.")
    return Account([*sections, Section("In one round", notes=findings)], data)
