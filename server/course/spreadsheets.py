"""Reading a CSV as people save it: any delimiter, a title above the header, and empty rows."""

import csv
import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from agent_sdk.core.errors import UsageError

DELIMITERS = ",;\t:"
_HEADER_WITHIN = 20

Row = tuple[int, list[str]]
"""The line that it starts on, and its cells."""


@dataclass(frozen=True)
class Spreadsheet:
    header: list[str]
    header_line: int
    delimiter: str
    rows: Iterator[Row]
    """Those below the header, read as they are asked for."""


def heading(cell: str) -> str:
    """A heading in the form in which headings are compared."""
    return " ".join(cell.casefold().replace("_", " ").replace("-", " ").split())


def plain_id(cell: str) -> str:
    """Without the # that Brightspace writes before a username or a student's number."""
    return cell.removeprefix("#")


def rows_of(text: str, delimiter: str, filename: str, *, typed: bool = False) -> Iterator[Row]:
    """Without the empty ones. A file that was `typed` by hand may have spaces between a delimiter and a quote."""
    reader = csv.reader(
        io.StringIO(text.removeprefix("\ufeff"), newline=""), delimiter=delimiter, skipinitialspace=typed
    )
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{filename}:{line}: the row is not valid CSV ({error}); check its quotes") from None


def _checked(rows: Iterator[Row], text: str, filename: str) -> Iterator[Row]:
    odd_quotes = text.count('"') % 2
    for line, cells in rows:
        if odd_quotes and any("\n" in cell or "\r" in cell for cell in cells):  # it has swallowed the rows below
            raise UsageError(f"{filename}:{line}: a quote is never closed")
        yield line, cells


def find_spreadsheet(
    text: str, filename: str, *, keys: Collection[str], known: Collection[str], typed: bool = False
) -> Spreadsheet | None:
    """The header is the row, under any delimiter, that has one of the `keys` and the most `known` headings."""
    best, most = None, 0
    for delimiter in DELIMITERS:
        for line, cells in islice(rows_of(text, delimiter, filename, typed=typed), _HEADER_WITHIN):
            headings = [heading(cell) for cell in cells]
            if (found := sum(each in known for each in headings)) > most and any(each in keys for each in headings):
                best, most = (cells, line, delimiter), found
    if best is None:
        return None
    header, header_line, delimiter = best
    below = (row for row in rows_of(text, delimiter, filename, typed=typed) if row[0] > header_line)
    return Spreadsheet(header, header_line, delimiter, _checked(below, text, filename))
