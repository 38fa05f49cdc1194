"""Reading the rosters that staff already have, and importing them."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import one_line, show
from server.course.people import add_person, check_login, person_info
from server.course.teams import find_person
from server.course.tokens import Caller
from server.wire.people import Imported, NewPerson

MAX_PEOPLE = 5000

# In order of preference. "Group" is no team: Moodle's groups are often whole sections.
_LOGIN = (
    "sis login id",
    "login",
    "logins",
    "login id",
    "netid",
    "email",
    "emails",
    "email address",
    "e mail",
    "username",
)
_TEAM = ("team", "team name")
_NAME = ("student", "name", "full name")
_OTHER = ("first name", "last name", "role")
_CANVAS_EXTRAS = ("points possible", "student, test", "test student")
_LIST_HEADINGS = ("student", "students", "name", "names", "user", "users", "usernames", "id", "roster")
_HEADER_WITHIN = 20

Row = tuple[int, list[str]]


@dataclass
class Roster:
    people: list[NewPerson] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _heading(cell: str) -> str:
    return " ".join(cell.casefold().replace("_", " ").replace("-", " ").split())


def _rows(text: str, delimiter: str, filename: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, stripped
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{filename}:{reader.line_num}: {error}") from None


def _table(text: str, filename: str) -> tuple[list[str], list[Row]]:
    """The headings and the rows below them, by whichever delimiter shows the most known headings."""
    readings = [list(_rows(text, delimiter, filename)) for delimiter in ",;\t"]
    best: tuple[int, list[str], list[Row]] = (0, [], [])
    for rows in readings:
        for index, (_, cells) in enumerate(rows[:_HEADER_WITHIN]):
            headings = [_heading(cell) for cell in cells]
            known = sum(heading in (*_LOGIN, *_TEAM, *_NAME, *_OTHER) for heading in headings)
            if known > best[0] and set(headings) & set(_LOGIN):
                best = known, headings, rows[index + 1 :]
    if best[0]:
        return best[1], best[2]
    for line, cells in (row for rows in readings for row in rows):
        if sum(map(bool, cells)) > 1:
            raise UsageError(
                f"{filename}:{line}: there are several columns, but none is headed Login, Email, Email address or "
                "SIS Login ID; add a header row, such as: login,team"
            )
    plain = [(line, [login]) for line, cells in readings[0] if (login := "".join(cells).strip(";\t "))]
    headed = plain and _heading(plain[0][1][0]) in _LIST_HEADINGS
    return ["login"], plain[1:] if headed else plain


def _first(row: Mapping[str, str], headings: Sequence[str]) -> str:
    return next((row[heading] for heading in headings if heading in row), "")


def read_roster(text: str, filename: str) -> Roster:
    """Raises `UsageError` that names the bad rows, if there are any."""
    filename = one_line(filename)
    headings, rows = _table(text.removeprefix("\ufeff"), filename)
    if len(rows) > MAX_PEOPLE:
        raise UsageError(f"{filename} has {len(rows):,} rows; the limit is {MAX_PEOPLE:,}")
    roster, problems = Roster(), []
    seen: dict[str, tuple[int, NewPerson]] = {}
    for line, cells in rows:
        if any("\n" in cell for cell in cells) and text.count('"') % 2:  # it has swallowed the rows below
            problems.append(f"{filename}:{line}: a quote is never closed")
            continue
        row = dict(zip(headings, [*cells, *[""] * len(headings)], strict=False))
        login, role = _first(row, _LOGIN), row.get("role", "")
        name = _first(row, _NAME) or f"{row.get('first name', '')} {row.get('last name', '')}".strip()
        posting_policy = not login and not name and any("posting" in cell.casefold() for cell in cells)
        if _heading(name) in _CANVAS_EXTRAS or posting_policy or [*map(_heading, cells)] == headings:
            continue
        if role and role.casefold() != "student":
            roster.notes.append(f"{filename}:{line}: passed over {show(login)}, whose role is {show(role)}")
            continue
        try:
            if any(cells[len(headings) :]):
                raise UsageError("the row has more columns than the header; put text that holds commas in quotes")
            if not login:
                raise UsageError(f"{show(name) if name else 'the row'} has no login")
            person = NewPerson(login=check_login(login), real_name=name, team=_first(row, _TEAM) or None)
            first_line, first = seen.setdefault(login.casefold(), (line, person))
            if (first.team or "").casefold() != (person.team or "").casefold() or first.real_name != name:
                raise UsageError(f"{login} is also on line {first_line}, with another name or team")
        except UsageError as error:
            problems.append(f"{filename}:{line}: {error}")
    if problems:
        more = [f"... and {len(problems) - 10} more bad rows"] if len(problems) > 10 else []
        raise UsageError("\n".join([*problems[:10], *more, "Nothing was imported."]))
    roster.people = [person for _, person in seen.values()]
    if not roster.people:
        raise UsageError(f"{filename} lists no students")
    return roster


def import_roster(session: Session, caller: Caller, roster: Roster) -> Imported:
    """Add only who is new. Nobody's token or team changes."""
    issued, notes = [], list(roster.notes)
    for new in roster.people:
        known = find_person(session, new.login)
        if known is None:
            issued.append(add_person(session, caller, new))
        elif new.team and new.team.casefold() != (person_info(known).team or "").casefold():
            notes.append(
                f"{known.login} was not moved to the team {show(new.team)}; `arena admin entrant team` does that"
            )
    return Imported(entrants=issued, existing=len(roster.people) - len(issued), notes=notes)
