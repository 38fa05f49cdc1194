"""A table of payoffs to read: whole if it is small or repeats itself, and otherwise summed up."""

from itertools import permutations

import numpy as np

from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.games.matrix.payoffs import Numbers, PayoffTable

CELLS_SHOWN = 200
_COLUMNS_SHOWN = 12


def grid(title: str, table: PayoffTable, values: Numbers) -> Section:
    def cell(moves: tuple[int, ...]) -> str:
        return ", ".join(f"{player[moves]:zg}" for player in values)

    if values[0].size > CELLS_SHOWN:
        return (
            _from_one_option(title, table, values) if _is_a_circle(table, values) else _by_option(title, table, values)
        )
    if table.players == 2 and len(table.options[1]) <= _COLUMNS_SHOWN:
        first, second = table.options
        rows: list[list[Cell]] = [[name, *(cell((i, j)) for j in range(len(second)))] for i, name in enumerate(first)]
        return Section(f"{title} (rows: player 1)", ["", *second], rows)
    return Section(title, ["Options", title], [[table.label(at), cell(at)] for at in np.ndindex(values[0].shape)])


def _is_a_circle(table: PayoffTable, values: Numbers) -> bool:
    """Whether three players are alike, and only the distances between their options matter."""
    if table.players != 3 or len(set(table.options)) > 1 or len(table.options[0]) > _COLUMNS_SHOWN:
        return False
    alike = all(np.array_equal(values[order[0]].transpose(order), values[0]) for order in permutations(range(3)))
    return alike and np.array_equal(np.roll(values[0], 1, axis=(0, 1, 2)), values[0])


def _from_one_option(title: str, table: PayoffTable, values: Numbers) -> Section:
    names = table.options[0]
    rows: list[list[Cell]] = [
        [name, *(int(value) if value.is_integer() else f"{value:zg}" for value in row)]
        for name, row in zip(names, values[0][0].tolist(), strict=True)
    ]
    notes = [
        "The row is one opponent's option, and the column is the other's. It is the same for every player.",
        "Only the distances round the circle matter. So for another option of yours, count theirs on from it: "
        f"{names[2]} against {names[3]} and {names[1]} gets what {names[0]} gets against {names[1]} and {names[-1]}.",
    ]
    return Section(f"{title}: yours, if you play {names[0]}", ["", *names], rows, notes)


def _by_option(title: str, table: PayoffTable, values: Numbers) -> Section:
    shown = CELLS_SHOWN // table.players
    rows: list[list[Cell]] = []
    for player, names in enumerate(table.options):
        own = np.moveaxis(values[player], player, 0).reshape(len(names), -1)
        for name, outcomes in zip(names[:shown], own, strict=False):
            rows.append([player + 1, name, float(outcomes.min()), float(outcomes.mean()), float(outcomes.max())])
    notes = [
        f"The table has {values[0].size:,} cells, so each row sums up one option over all that the others can play.",
        "`arena game show GAME --json` gives every cell, by the player and then by each player's option.",
    ]
    if max(map(len, table.options)) > shown:
        notes.insert(1, f"Only a player's first {shown} options are listed.")
    return Section(f"{title}, by option", ["Player", "Option", "Worst", "Mean", "Best"], rows, notes)
