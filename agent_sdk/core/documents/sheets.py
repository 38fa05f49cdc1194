"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

Row = Mapping[str, object]

# Also after a semicolon, where a spreadsheet set to split on those would start a new cell.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@])")


def _inert(cells: Iterable[object]) -> list[object]:
    """Text that would run as a formula gets an apostrophe in front. Numbers stay numbers."""
    return [_FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell for cell in cells]


def to_csv(columns: Sequence[str], rows: Iterable[Row]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        map(_inert, [columns, *([row[c] for c in columns] for row in rows)])
    )
    return text.getvalue()


@contextmanager
def csv_file(path: Path | None) -> Iterator[Callable[[Row], None]]:
    """Yields a function that writes a row at a time; the first one's keys are the header. None writes nowhere."""
    with path.open("w", encoding="utf-8", newline="") if path else io.StringIO() as file:
        writer = csv.writer(file, lineterminator="\n")
        header: list[str] = []

        def write(row: Row) -> None:
            if not header:
                header.extend(row)
                writer.writerow(_inert(header))
            writer.writerow(_inert(row.values()))

        yield write
