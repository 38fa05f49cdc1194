"""A gradebook as Canvas, Moodle or Brightspace exports it, and the file that gives one column back."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from agent_sdk.core.errors import UsageError, suggestion
from agent_sdk.core.text import one_line, show
from server.course.spreadsheets import find_spreadsheet, heading, plain_id
from server.wire.steps import by_command

_KEYS = ("sis login id", "username", "email address", "email", "sis user id", "id number", "orgdefinedid")
_NAMES = ("student", "full name", "firstname", "first name", "lastname", "last name", "surname")
_ABOUT = ("id", "section", "integration id", "root account", "institution", "department", "group", "groups")
_END_OF_LINE = "end of line indicator"

Cells = list[str]


def by_flag(flag: str) -> str:
    return by_command(f"admin export ... {flag}")


def _readings(cell: str) -> set[float]:
    """What a number could mean, by its own marks alone. Only one such as 1,000 has two meanings."""
    text = "".join(cell.split())
    return {
        float(text.replace(group, "").replace(point, "."))
        for group, point in (",.", ".,")
        if re.fullmatch(rf"(\d{{1,9}}|[1-9]\d{{0,2}}([{group}]\d{{3}}){{1,2}})([{point}]\d+)?", text)
    }


@dataclass
class Sheet:
    """What the systems share. Each subclass says how its own differs."""

    header: Cells
    rows: list[Cells]
    delimiter: str
    newline: str

    ITEM = re.compile(r"(.*)")  # the heading of a grade item, with its name as the group
    NO_ITEM = re.compile(r"(?!)")  # found in other headings that take no grades
    IDENTITY: ClassVar[Sequence[str]] = _KEYS  # every student has something in one of these columns
    KEPT = frozenset[str]()  # the columns that an upload needs beside the grades
    IF_NEW = ""

    def __post_init__(self) -> None:
        self.headings = [heading(cell) for cell in self.header]
        self.notes: list[str] = []

    def _cells(self, row: Cells, headings: Sequence[str]) -> list[str]:
        found = (row[at].strip() for each in headings for at, title in enumerate(self.headings) if title == each)
        return [cell for cell in found if cell]

    def keys(self, row: Cells) -> list[str]:
        """What may be the student's login or email, the likeliest first."""
        return self._cells(row, _KEYS)

    def label(self, row: Cells) -> str:
        name, keys = " ".join(self._cells(row, _NAMES)), self.keys(row)
        return one_line(f"{name} ({keys[0]})" if name and keys else name or "".join(keys[:1]) or "a row with no name")

    def students(self) -> list[Cells]:
        """Not rows that staff added, such as a total, which lack what the system gives every student."""
        return [row for row in self.rows if self._cells(row, self.IDENTITY) and row != self.header]

    def why_closed(self, row: Cells, column: int) -> str | None:
        """Why this student's cell takes no grade."""
        return {"EX": "Excused", "N/A": "Not assigned"}.get(row[column].strip().upper())

    def _titles(self, cell: str) -> set[str]:
        """What staff might call a column."""
        item = self.ITEM.fullmatch(cell)
        return {item[1], item[1].partition(": ")[2]} if item else set()

    def column(self, title: str, points: float | None) -> int:
        """The column of that title. If there is none it is added, out of `points`."""
        wanted = heading(title)
        if not wanted:
            raise UsageError("the column needs a title")
        found = [at for at, each in enumerate(self.headings) if each == wanted] or [
            at for at, each in enumerate(self.headings) if wanted in self._titles(each)
        ]
        if len(found) > 1:
            listed = ", ".join(show(self.header[at]) for at in found)
            raise UsageError(f"{show(title)} could be any of {listed}; give the whole title of one")
        whole = self.headings[found[0]] if found else wanted
        no_item = self.NO_ITEM.search(whole) or (found and self._holds_no_grades(found[0]))
        if whole in {*_KEYS, *_NAMES, *_ABOUT, *self.KEPT} or no_item:
            raise UsageError(f"{show(title)} is not a column that takes grades; choose another title")
        if found:
            return found[0]
        items = [item[1].split(": ", 1)[-1] for cell in self.header if (item := self.ITEM.fullmatch(cell))]
        self.notes.append(f"{self.IF_NEW}, since the column {show(title)} is new{suggestion(title, items) or '.'}")
        return self._add(one_line(title, 255), points)

    def _holds_no_grades(self, column: int) -> bool:
        """Whether the file shows it, though the heading doesn't."""
        return False

    def _add(self, title: str, points: float | None) -> int:
        at = self.headings.index(_END_OF_LINE) if _END_OF_LINE in self.headings else len(self.header)
        self.header.insert(at, title)
        self.headings.insert(at, heading(title))
        for row in self.rows:
            row.insert(at, "")
        return at

    def _out_of(self, column: int) -> str:
        """What the file says that the column is out of, as it is written."""
        return ""

    def points(self, column: int, given: float | None) -> float | None:
        """What the column is out of, if that is known. No upload changes it, so `given` must agree with the file."""
        cell = self._out_of(column).strip()
        readings, said = _readings(cell), f"{show(self.header[column])} is out of {show(cell)}"
        if given is not None:
            if readings and given not in readings:
                raise UsageError(
                    f"{said}, and an upload can't make that {given:g}; change it in the gradebook and export again, "
                    f"or leave out the points{by_flag('--points')}"
                )
            return given
        if cell and len(readings) != 1:
            doubt = "could be " + " or ".join(f"{each:g}" for each in sorted(readings)) if readings else "is no number"
            raise UsageError(f"{said}, which {doubt}; give the points{by_flag('--points N')}")
        return min(readings, default=None)

    def decimal_mark(self, column: int) -> str:
        """That of the column's own numbers."""
        cells = (self._out_of(column), *(row[column] for row in self.rows))
        marks = (re.fullmatch(r"-?[\d.,]*([.,])\d\d?", cell.strip()) for cell in cells)
        return next((mark[1] for mark in marks if mark), ".")

    def _upload_delimiter(self) -> str:
        return ","

    def upload(self, column: int, students: Sequence[Cells]) -> str:
        """Every cell of an upload overwrites what was graded since the export, so it has no other grades."""
        kept = [at for at, each in enumerate(self.headings) if at == column or each in self.KEPT]
        written = io.StringIO()
        writer = csv.writer(written, delimiter=self._upload_delimiter(), lineterminator=self.newline)
        writer.writerows([row[at] for at in kept] for row in (self.header, *students))
        return written.getvalue()


class Canvas(Sheet):
    ITEM = re.compile(r"(.*) \(\d+\)")
    NO_ITEM = re.compile(r"(current|final|override) (score|points|grade)")
    IDENTITY = (*_KEYS, "id")
    KEPT = frozenset({*_NAMES, "id", "sis user id", "sis login id", "integration id", "root account", "section"})
    IF_NEW = "Canvas will offer to make it an assignment"

    def _points_rows(self) -> list[Cells]:
        return [row for row in self.rows if "points possible" in map(heading, row)]

    def students(self) -> list[Cells]:
        extras = ("points possible", "student, test", "test student")
        return [row for row in super().students() if heading(" ".join(self._cells(row, _NAMES))) not in extras]

    def _out_of(self, column: int) -> str:
        return next((row[column] for row in self._points_rows()), "")

    def _holds_no_grades(self, column: int) -> bool:
        # Staff's own columns, such as Notes, have no id and no points, and stand before the assignments.
        own, *later = map(self.ITEM.fullmatch, self.header[column:])
        out_of = self._out_of(column).strip()
        return "read only" in out_of or (not own and not out_of and any(later))

    def _add(self, title: str, points: float | None) -> int:
        column = super()._add(title, points)
        if points is not None:
            if not self._points_rows():
                self.rows.insert(0, ["    Points Possible", *[""] * column])
            self._points_rows()[0][column] = number(points)
        return column

    def _upload_delimiter(self) -> str:
        return ";" if self.delimiter == ";" else ","  # all that Canvas reads

    def upload(self, column: int, students: Sequence[Cells]) -> str:
        return super().upload(column, [*self._points_rows()[:1], *students])


class Moodle(Sheet):
    ITEM = re.compile(r"(.*) \(real\)", re.IGNORECASE)
    NO_ITEM = re.compile(r"^course total|\((percentage|letter|feedback)\)$")
    # By the time of the download, Moodle refuses to overwrite a newer grade.
    KEPT = frozenset({*_NAMES, *_KEYS, "last downloaded from this course"})
    IF_NEW = "In Moodle, map it to a grade item"

    def decimal_mark(self, column: int) -> str:
        return "."  # Moodle reads a point in every language, and a comma only in some


class MoodleWorksheet(Moodle):
    """One assignment's grading worksheet."""

    KEPT = frozenset({*_NAMES, *_KEYS, "identifier", "last modified (grade)"})

    def column(self, title: str, points: float | None) -> int:
        if "maximum grade" not in self.headings:
            raise UsageError("the worksheet has no Maximum Grade; in Moodle, set the assignment's grade type to Point")
        if heading(title) != "grade":
            raise UsageError(f"a grading worksheet takes grades only in the column Grade{by_flag('--column Grade')}")
        return self.headings.index("grade")

    def _out_of(self, column: int) -> str:
        return next((cell for row in self.students() for cell in self._cells(row, ["maximum grade"])), "")

    def why_closed(self, row: Cells, column: int) -> str | None:
        return "Locked" if "no" in map(heading, self._cells(row, ["grade can be changed"])) else None


class Brightspace(Sheet):
    ITEM = re.compile(r"(.*) points grade(?: <.*>)?", re.IGNORECASE)
    NO_ITEM = re.compile(r"(numerator|denominator|(weighted|text) grade|(scheme|grade) symbol)( <.*>)?$")
    IDENTITY = ("username", "email", _END_OF_LINE)
    KEPT = frozenset({"orgdefinedid", "username", _END_OF_LINE})
    IF_NEW = "Have Brightspace create a grade item when you import"

    def keys(self, row: Cells) -> list[str]:
        return [plain_id(key) for key in super().keys(row)]

    def _out_of(self, column: int) -> str:
        found = re.search(r"<.*\bmax ?points: ?([^\s>]+)", self.header[column], re.IGNORECASE)
        return found[1] if found else ""

    def _add(self, title: str, points: float | None) -> int:
        out_of = "" if points is None else f" <Numeric MaxPoints:{number(points)}>"
        return super()._add(title if self.ITEM.fullmatch(title) else f"{title} Points Grade{out_of}", points)


def number(value: float) -> str:
    """To two places, as gradebooks show grades, unless it has more."""
    return f"{value:z.2f}" if isinstance(value, float) and value == round(value, 2) else str(value)


def _kind(headings: set[str]) -> type[Sheet] | None:
    if _END_OF_LINE in headings:
        return Brightspace
    if {"identifier", "grade", "last modified (grade)"} <= headings:
        return MoodleWorksheet
    if "id" in headings and headings & {"student", "lastname"}:
        return Canvas
    if any(each.endswith(("(real)", "last downloaded from this course")) for each in headings):
        return Moodle
    return None


def read_sheet(text: str, filename: str) -> Sheet:
    filename = one_line(filename)
    spreadsheet = find_spreadsheet(text, filename, keys=_KEYS, known={*_KEYS, *_NAMES, *_ABOUT, _END_OF_LINE})
    if spreadsheet is None or (kind := _kind({heading(cell) for cell in spreadsheet.header})) is None:
        raise UsageError(
            f"{filename} is not a gradebook from Canvas, Moodle or Brightspace, nor Moodle's grading worksheet, "
            "with a column headed SIS Login ID, Email address or Username; export one as CSV, with English headings"
        )
    width, rows = len(spreadsheet.header), []
    for line, cells in spreadsheet.rows:
        if any(map(str.strip, cells[width:])):
            raise UsageError(f"{filename}:{line}: the row has more columns than the header; export the file again")
        rows.append((cells + [""] * width)[:width])
    return kind(
        [cell.strip() for cell in spreadsheet.header], rows, spreadsheet.delimiter, "\r\n" if "\r\n" in text else "\n"
    )
