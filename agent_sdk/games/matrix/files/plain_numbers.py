"""Game files of plain numbers."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from agent_sdk.games.matrix.files.cells import both_ways, has_marked_cells, is_spaced_as_cells
from agent_sdk.games.matrix.files.source import NUMBER, Source, how_many
from agent_sdk.games.matrix.payoffs import PayoffTable

# A comma separates only where it can't be a decimal comma.
_TOKEN = re.compile(r"//.*|(?:[^\s;,/]|/(?!/)|,(?=[0-9]))++")
# A count has no decimals, so a comma within the counts shows a spreadsheet's CSV, where every bare comma separates.
_CSV_COUNTS = re.compile(r"(?:[\s,]|//.*+)*+[0-9]+(?:\.0+)?,+[0-9]")
_CSV_TOKEN = re.compile(r'//.*|"[^"\n]*"|(?:[^\s;,/]|/(?!/))++')
_NEEDLESS_QUOTES = re.compile(r'(?<![^\s,;])"([-+./0-9eE]*|//.*)"(?![^\s,;])')
_TITLE = re.compile(r'(?:[\s,;]|//.*+)*+(?P<title>"?[^\W\d].*)?')


def read_numbers(source: Source) -> PayoffTable:
    if '"' in source.text:
        source = Source(source.filename, _NEEDLESS_QUOTES.sub(r"\1", source.text))
    text = source.text
    # A first line that starts with a word is a title, unless it is the pair of counts gone wrong.
    heading = _TITLE.match(text)
    title = heading["title"] if heading and heading["title"] else ""
    if re.fullmatch(r"\S+\s+[0-9]+\s*(//.*)?", title):
        title = ""
    start = heading.end() if heading and title else 0
    sheet = _CSV_COUNTS.match(text, start) is not None

    def tokens_from(offset: int) -> Iterator[re.Match[str]]:
        found = (_CSV_TOKEN if sheet else _TOKEN).finditer(text, offset)
        return (token for token in found if not token[0].startswith("//"))

    tokens = tokens_from(start)
    header = list(islice(tokens, 2))
    counts = [source.option_count(token) for token in header]
    if len(counts) < 2:
        raise source.error(
            len(text.rstrip()), f"expected 2 numbers, the players' counts of options, and found {len(counts)}"
        )
    rows, columns = counts
    table = 2 * source.cells(counts, header[0].start())
    most = table + rows + columns
    body = partial(tokens_from, header[1].end())
    if has_marked_cells(body, rows, columns):
        offset = next(body()).start()
        words = [word[0] for word in islice(NUMBER.finditer(re.sub("//.*", "", text[offset:])), table)]
        raise source.error(offset, both_ways(words, rows, columns))
    numbers, last = [], header[1]
    for last in islice(tokens, most + 1):
        numbers.append(source.number(last))
    if len(numbers) not in (table, most):
        found = how_many(len(numbers), tokens)
        raise source.error(
            last.start(),
            f"a {rows} x {columns} game needs {table:,} numbers after its counts, or {most:,} with costs; "
            f"found {found}",
        )
    if is_spaced_as_cells(body, rows, columns, sheet=sheet):
        raise source.error(next(body()).start(), both_ways([word[0] for word in islice(body(), table)], rows, columns))
    payoffs = np.array(numbers[:table]).reshape(2, rows, columns)
    costs = [numbers[table : table + rows], numbers[table + rows :]] if len(numbers) == most else None
    title = re.sub(r'^"(.*)"$', lambda quoted: quoted[1].replace('""', '"'), title.strip(" \t;,"))
    return PayoffTable.make(title, payoffs, costs=costs)
