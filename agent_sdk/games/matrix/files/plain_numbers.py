"""Game files of plain numbers. Those laid out as a textbook's cells are noticed, since they mean another game."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise

import numpy as np

from agent_sdk.games.matrix.files.source import NUMBER, Source, how_many
from agent_sdk.games.matrix.payoffs import PayoffTable

# A comma separates only where it can't be a decimal comma.
_TOKEN = re.compile(r"//.*|(?:[^\s;,/]|/(?!/)|,(?=[0-9]))++")
# A count has no decimals, so a comma within the counts shows a spreadsheet's CSV, where every bare comma separates.
_CSV_COUNTS = re.compile(r"(?:[\s,]|//.*+)*+[0-9]+(?:\.0+)?,+[0-9]")
_CSV_TOKEN = re.compile(r'//.*|"[^"\n]*"|(?:[^\s;,/]|/(?!/))++')
_NEEDLESS_QUOTES = re.compile(r'(?<![^\s,;])"([-+./0-9eE]*|//.*)"(?![^\s,;])')
_TITLE = re.compile(r'(?:[\s,;]|//.*+)*+(?P<title>"?[^\W\d].*)?')
Tokens = Callable[[], Iterator[re.Match[str]]]

_PAIR = re.compile(rf"{NUMBER.pattern},{NUMBER.pattern}")
_WRAPPED = re.compile(
    rf'[(\[]\s*{NUMBER.pattern}[,;\s]+{NUMBER.pattern}\s*[)\]]|"{NUMBER.pattern},\s+{NUMBER.pattern}"'
)
_SHOWN = 36
_EXAMPLE = ["3", "3", "0", "5", "5", "0", "1", "1"]


def has_marked_cells(tokens: Tokens, rows: int, columns: int) -> bool:
    """Cells such as (3, 3), or 3,3 where there are too few for the comma to be a decimal one."""
    first = next(tokens(), None)
    if first is None:
        return False
    cells = rows * columns
    return bool(_WRAPPED.match(first.string, first.start())) or (
        all(_PAIR.fullmatch(token[0]) for token in islice(tokens(), cells))
        and cells <= sum(1 for _ in islice(tokens(), 2 * cells)) < 2 * cells
    )


def is_spaced_as_cells(tokens: Tokens, rows: int, columns: int, *, sheet: bool) -> bool:
    """Judged by what stands between the payoffs. `sheet` is whether a spreadsheet wrote them."""

    def gaps() -> Iterator[tuple[int, str]]:
        """Each with the count of payoffs before it."""
        for index, (left, right) in enumerate(pairwise(islice(tokens(), 2 * rows * columns)), 1):
            yield index, left.string[left.end() : right.start()]

    def lines_hold(width: int) -> bool:
        return all(("\n" in gap) == (index % width == 0) for index, gap in gaps())

    def paired(within: str, between: str) -> bool:
        return all(
            re.fullmatch(within, gap) if n % 2 else "\n" in gap or re.fullmatch(between, gap) for n, gap in gaps()
        )

    if lines_hold(2):  # a cell to a line, unless that is just a row to a line
        return columns > 2 or (columns == 1 and rows > 2)
    if paired(r" *, *", r"[ \t;]+") or paired(r" *; *", r"[ \t,]+") or paired(" +", " *, *"):
        return True
    # A line for each row, of twice the length. With two rows, that can also be a line for each player.
    return lines_hold(2 * columns) and (
        rows > 2 or (rows == 2 and (sheet or (columns > 2 and paired(" ", r"[ \t;]{2,}|[\t;]"))))
    )


def both_ways(words: Sequence[str], rows: int, columns: int) -> str:
    """How to write each of the two games that may be meant: with the file's own payoffs, if they are few."""
    own = len(words) == 2 * rows * columns <= 2 * _SHOWN
    if not own:
        words, rows, columns = _EXAMPLE, 2, 2

    def written(payoffs: Sequence[str]) -> list[str]:
        lines = [" ".join(payoffs[start : start + columns]) for start in range(0, len(payoffs), columns)]
        lines[0] += "  // the first player's payoffs"
        lines[rows] += "  // the second player's"
        return [f"    {line}" for line in (f"{rows} {columns}", *lines)]

    cells = [f"[{first}, {second}]" for first, second in zip(words[::2], words[1::2], strict=True)]
    table = ", ".join(f"[{', '.join(cells[start : start + columns])}]" for start in range(0, len(cells), columns))
    options = [[str(option) for option in range(size)] for size in (rows, columns)]
    toml = ["or keep the cells, in a .toml file:", f"    options = {options}", f"    payoffs = [{table}]"]
    return "\n".join(
        [
            "this is ambiguous: the payoffs look like cells, but plain numbers give each player's table in turn.",
            *([] if own else ["Take the rows `3, 3   0, 5` and `5, 0   1, 1` as an example."]),
            "If each pair is a cell, write:",
            *written([*words[::2], *words[1::2]]),
            *([] if "/" in table else toml),  # TOML has no fractions
            "If the first player's table does come first, write a row to a line:",
            *written(words),
        ]
    )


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
