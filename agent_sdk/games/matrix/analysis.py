"""What game theory says about one round, judged by net gains."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agent_sdk.core.documents.story import Account, Cell, Section
from agent_sdk.games.matrix.grids import CELLS_SHOWN, grid
from agent_sdk.games.matrix.mixed import mixed_equilibria
from agent_sdk.games.matrix.payoffs import PayoffTable

CLOSE = 1e-9
_LISTED = 12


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


def analyse(table: PayoffTable, in_words: Sequence[str] = ()) -> Account:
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
    sections = [Section("", notes=[table.title, *in_words]), grid("Payoffs", table, table.payoffs)]
    if any(map(any, table.costs)):
        costs: list[list[Cell]] = [
            [player + 1, ", ".join(f"{name}: {cost:g}" for name, cost in zip(names[:CELLS_SHOWN], own, strict=False))]
            for player, (names, own) in enumerate(zip(table.options, table.costs, strict=True))
        ]
        sections += [Section("Costs", ["Player", "Costs"], costs), grid("Net gains", table, table.net_gains)]
    else:
        findings.insert(0, "No option has a cost, so the net gains are the payoffs.")
    return Account([*sections, Section("In one round", notes=findings)], data)
