"""How far luck may have moved each figure of a market, for any game's rows.

The deals are split into six batches, and the market is worked out for each. A batch is about as likely to fall above
a figure's true value as below it, so all six fall on one side only 1 time in 32. The margin reaches the furthest of
them. This assumes no bell curve, so it also holds for a median that jumps between two prices.
See Kuchibhotla, Balakrishnan and Wasserman, "The HulC: confidence regions from convex hulls" (2024).
"""

from collections.abc import Sequence

from agent_sdk.core.documents.story import Cell, MarketRows

BATCHES = 6

Row = dict[str, Cell]


def _label(row: Row, labels: Sequence[str]) -> tuple[Cell, ...]:
    return tuple(row.get(column) for column in labels)


def _labels(rows: Sequence[Row], columns: list[str]) -> list[str]:
    """The first columns, as many as it takes to tell the rows apart."""
    for size in range(len(columns)):
        if len({_label(row, columns[:size]) for row in rows}) == len(rows):
            return columns[:size]
    return columns


def _margin(figure: Cell, in_batches: Sequence[Cell]) -> float | None:
    numbers = [each for each in in_batches if isinstance(each, int | float)]
    if not isinstance(figure, int | float) or len(numbers) < BATCHES:
        return None
    return float(f"{max(abs(each - figure) for each in numbers):.4g}")


def _of_list(rows: Sequence[Row], batches: Sequence[Sequence[Row]]) -> list[Row]:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    labels = _labels(rows, columns)
    # Whole numbers are counts, which grow with the sample and so have no true value to miss.
    figures = [column for column in columns[len(labels) :] if any(isinstance(row.get(column), float) for row in rows)]
    words = [column for column in columns if any(isinstance(row.get(column), str) for row in rows)]
    labels = [column for column in columns if column in labels or (column in words and column not in figures)]
    by_label = [{_label(row, labels): row for row in batch} for batch in batches]
    margins = []
    for row in rows if figures else ():
        same = [batch.get(_label(row, labels), {}) for batch in by_label]
        found = {column: _margin(row.get(column), [each.get(column) for each in same]) for column in figures}
        margins.append({column: row.get(column) for column in labels} | found)
    return margins


def margins_of(rows: MarketRows, batches: Sequence[MarketRows]) -> MarketRows:
    """For each row, its labels and its figures' margins. A margin is None unless six batches have the figure."""
    found = {name: _of_list(listed, [batch.get(name, []) for batch in batches]) for name, listed in rows.items()}
    return {name: listed for name, listed in found.items() if listed}
