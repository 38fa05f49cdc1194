"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

# Also after a semicolon, where a spreadsheet set to split on those would start a new cell.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@])")


def to_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """Text that would run as a formula gets an apostrophe in front. Numbers stay numbers."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in (columns, *([row[column] for column in columns] for row in rows)):
        writer.writerow(_FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue()
