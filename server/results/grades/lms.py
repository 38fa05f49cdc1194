"""A gradebook as Canvas or Moodle exports it, read so that it can be written back."""

import csv
import io
import re
from dataclasses import dataclass, field

from agent_sdk.core.errors import UsageError, suggestion
from agent_sdk.core.text import count, one_line, show
from server.course.tables import find_table

_KEYS = ("sis login id", "login id", "login", "username", "email address", "email", "sis user id", "id number")
_NAMES = ("student", "name", "firstname", "first name", "lastname", "last name", "surname")
_ABOUT = ("id", "section", "integration id", "root account", "institution", "department", "group", "groups")
_COMPUTED = re.compile(r"(current|final|override) (score|points|grade)")  # Canvas never reads these as assignments
_TOTAL = re.compile(r"course total|last downloaded from this course")
# Canvas writes "Lab 1 (4411)", and Moodle "Assignment: Lab 1 (Real)".
_ITEM = re.compile(r"(.*) \((?:\d+|real)\)")

Cells = list[str]


def _plain(cell: str) -> str:
    return " ".join(cell.replace("_", " ").casefold().split())


def _titles(heading: str) -> set[str]:
    """What staff might call a column."""
    item = _ITEM.fullmatch(heading)
    return {heading, item[1], item[1].partition(": ")[2]} if item else {heading}


@dataclass
class Sheet:
    header: Cells
    rows: list[Cells]
    delimiter: str
    newline: str
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._headings = [_plain(cell) for cell in self.header]
        self.canvas = "id" in self._headings and bool({"student", "lastname"} & set(self._headings))
        self.points_row = next((row for row in self.rows if "points possible" in map(_plain, row[:8])), None)
        self._comma = any(re.fullmatch(r"-?\d+,\d\d", cell) for row in self.rows for cell in row)

    def _cells(self, row: Cells, headings: tuple[str, ...]) -> list[str]:
        found = (row[self._headings.index(heading)].strip() for heading in headings if heading in self._headings)
        return [cell for cell in found if cell]

    def keys(self, row: Cells) -> list[str]:
        """What may be the student's login or email, the likeliest first."""
        return self._cells(row, _KEYS)

    def label(self, row: Cells) -> str:
        name, keys = " ".join(self._cells(row, _NAMES)), self.keys(row)
        return one_line(f"{name} ({keys[0]})" if name and keys else name or keys[0])

    def students(self) -> list[Cells]:
        """Without Canvas's rows of points and posting policies, and its test student."""
        named = ((row, _plain(" ".join(self._cells(row, _NAMES)))) for row in self.rows if row is not self.points_row)
        extras = ("student, test", "test student") if self.canvas else ()
        return [row for row, name in named if (name or self.keys(row)) and name not in extras and row != self.header]

    def column(self, title: str) -> int:
        """The column of that title, which is added if there is none."""
        wanted = _plain(title)
        if not wanted:
            raise UsageError("the column needs a title")
        found = [at for at, heading in enumerate(self._headings) if heading == wanted] or [
            at for at, heading in enumerate(self._headings) if wanted in _titles(heading)
        ]
        if len(found) > 1:
            listed = ", ".join(show(self.header[at]) for at in found)
            raise UsageError(f"{show(title)} could be any of {listed}; give the whole title of one")
        heading = self._headings[found[0]] if found else wanted
        read_only = found and self.points_row and "read only" in self.points_row[found[0]]
        computed = (_COMPUTED.search if self.canvas else _TOTAL.match)(heading)
        if heading in (*_KEYS, *_NAMES, *_ABOUT) or computed or read_only:
            raise UsageError(f"{show(title)} is not a column that takes grades; choose another title")
        return found[0] if found else self._add(one_line(title, 255))

    def _add(self, title: str) -> int:
        items = [cell.rpartition(" (")[0].split(": ", 1)[-1] for cell in self.header if _ITEM.fullmatch(_plain(cell))]
        then = "Canvas will offer to make it an assignment" if self.canvas else "In Moodle, map it to a grade item"
        self.notes.append(f"{then}, since the column {show(title)} is new{suggestion(title, items) or '.'}")
        self.header.append(title)
        self._headings.append(_plain(title))
        for row in self.rows:
            row.append("")
        return len(self.header) - 1

    def number(self, value: float) -> str:
        """To two places, as both systems show grades, and with the file's own decimal mark."""
        text = str(value) if isinstance(value, int) else f"{value:z.2f}"
        return text.replace(".", ",") if self._comma else text

    def points(self, column: int) -> float | None:
        cell = self.points_row[column].strip() if self.points_row else ""
        cell = cell.replace(".", "").replace(",", ".") if self._comma else cell.replace(",", "")
        return float(cell) if re.fullmatch(r"\d{1,9}(\.\d+)?", cell) else None

    def set_points(self, column: int, points: float) -> None:
        """Only Canvas's files say what a column is out of."""
        if self.canvas and self.points_row is None:
            self.points_row = ["    Points Possible", *[""] * (len(self.header) - 1)]
            self.rows.insert(0, self.points_row)
        if self.points_row and (old := self.points(column)) != points:
            self.points_row[column] = self.number(points)
            if old is not None:
                self.notes.append(f"Points Possible was {old:g}, and is now {points:g}.")

    def text(self) -> str:
        written = io.StringIO()
        delimiter = "," if self.canvas and self.delimiter != ";" else self.delimiter  # all that Canvas reads
        csv.writer(written, delimiter=delimiter, lineterminator=self.newline).writerows([self.header, *self.rows])
        return written.getvalue()


def read_sheet(text: str, filename: str) -> Sheet:
    filename = one_line(filename)
    table = find_table(text, filename, keys=_KEYS, known={*_KEYS, *_NAMES, *_ABOUT})
    if table is None or len(table.header) < 2:
        raise UsageError(
            f"{filename} has no column headed SIS Login ID, Email address or Username, so its students can't be "
            "matched; export the gradebook from Canvas or Moodle as CSV, with English headings"
        )
    width, rows = len(table.header), []
    for line, cells in table.rows:
        if any(map(str.strip, cells[width:])):
            raise UsageError(f"{filename}:{line}: the row has more columns than the header; export the file again")
        rows.append((cells + [""] * width)[:width])
    sheet = Sheet(table.header, rows, table.delimiter, "\r\n" if "\r\n" in text else "\n")
    if above := table.header_line - 1:
        sheet.notes.append(f"Left out {count(above, 'line')} above the header, which an upload must start with.")
    return sheet
