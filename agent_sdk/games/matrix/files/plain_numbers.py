"""Game files of plain numbers."""

import re
from itertools import islice

import numpy as np

from agent_sdk.games.matrix.files.source import Source
from agent_sdk.games.matrix.payoffs import PayoffTable

# A comma separates only where it can't be a decimal comma.
_TOKEN = re.compile(r"//.*|(?:[^\s;,/]|/(?!/)|,(?=[0-9]))++")
_TITLE = re.compile(r"(?:\s|//.*+)*+(?P<title>[^\W\d].*)?")


def read_numbers(source: Source) -> PayoffTable:
    text = source.text
    # A first line that starts with a word is a title, unless it is the pair of counts gone wrong.
    heading = _TITLE.match(text)
    title = heading["title"] if heading and heading["title"] else ""
    if re.fullmatch(r"\S+\s+[0-9]+\s*(//.*)?", title):
        title = ""
    start = heading.end() if heading and title else 0
    tokens = (token for token in _TOKEN.finditer(text, start) if not token[0].startswith("//"))
    header = list(islice(tokens, 2))
    counts = [source.option_count(token) for token in header]
    if len(counts) < 2:
        raise source.error(
            len(text.rstrip()), f"expected 2 numbers, the players' counts of options, and found {len(counts)}"
        )
    rows, columns = counts
    table = 2 * source.cells(counts, header[0].start())
    most = table + rows + columns
    numbers, last = [], header[1]
    for last in islice(tokens, most + 1):
        numbers.append(source.number(last))
    if len(numbers) not in (table, most):
        found = len(numbers) + sum(1 for _ in tokens)
        raise source.error(
            last.start(),
            f"a {rows} x {columns} game needs {table:,} numbers after its counts, or {most:,} with costs; "
            f"found {found:,}",
        )
    payoffs = np.array(numbers[:table]).reshape(2, rows, columns)
    costs = [numbers[table : table + rows], numbers[table + rows :]] if len(numbers) == most else None
    return PayoffTable.make(title.strip(" \t;,"), payoffs, costs=costs)
