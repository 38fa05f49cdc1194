"""From a roster's text to the students that it lists."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import one_line, show
from server.course.access.mail import is_address
from server.course.people import check_login
from server.course.roster.team_names import is_placeholder, split_by_section, teams_from_groups
from server.course.tables import Row, find_table, heading, rows_of
from server.wire.people import NewPerson

MAX_PEOPLE = 5000

# Headings, in order of preference.
_EMAIL = ("email", "emails", "email address", "e mail")
_LOGIN = ("sis login id", "login", "logins", "login id", "netid", *_EMAIL, "username")
_OWN_TEAM = ("team", "team name")
_TEAM = (*_OWN_TEAM, "group name")
_GROUPS = ("groups", "group")
_NAME = ("student", "name", "full name")
_FIRST_NAME = ("first name", "firstname", "given name")
_LAST_NAME = ("last name", "lastname", "surname", "family name")
_SECTION = ("section", "sections", "section name")
_STATUS = ("enrollment status", "enrolment status", "enrollment state", "registration status", "status")
_KNOWN = {*_LOGIN, *_TEAM, *_GROUPS, *_NAME, *_FIRST_NAME, *_LAST_NAME, *_SECTION, *_STATUS, "role"}

_ENROLLED = re.compile(r"|(web )?registered|enroll?ed|active|current|invited")
_GONE = re.compile(
    r"\b(drop|withdr[ae]w|wait ?list|inactive|suspended|deleted|cancel|unenrol|not (enrol|current|regist))|^w$"
)
_CANVAS_EXTRAS = ("points possible", "student, test", "test student")
_LIST_HEADINGS = ("student", "students", "name", "names", "user", "users", "usernames", "id", "roster")


@dataclass
class Roster:
    people: list[NewPerson] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _plain_list(text: str, filename: str, enough: int) -> list[Row]:
    """A file with no header has one login a line."""
    for delimiter in ",;\t":
        for line, cells in islice(rows_of(text, delimiter, filename), enough):
            if sum(bool(cell.strip()) for cell in cells) > 1:
                raise UsageError(
                    f"{filename}:{line}: there are several columns, but none is headed Login, Email, Email address or "
                    "SIS Login ID; add a header row, such as: login,team"
                )
    rows = islice(rows_of(text, ",", filename), enough)
    plain = [(line, [login]) for line, cells in rows if (login := "".join(cells).strip().strip(";\t "))]
    return plain[1:] if plain and heading(plain[0][1][0]) in _LIST_HEADINGS else plain


def _table(text: str, filename: str) -> tuple[list[str], list[Row]]:
    """The headings, and the rows below them."""
    enough = MAX_PEOPLE + 2  # to tell that there are too many
    table = find_table(text, filename, keys=_LOGIN, known=_KNOWN, typed=True)
    if table is None:
        return ["login"], _plain_list(text, filename, enough)
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in islice(table.rows, enough)]
    return [heading(cell) for cell in table.header], rows


def _first(row: Mapping[str, str], headings: Sequence[str]) -> str:
    return next((row[each] for each in headings if each in row), "")


def _name(row: Mapping[str, str]) -> str:
    return _first(row, _NAME) or f"{_first(row, _FIRST_NAME)} {_first(row, _LAST_NAME)}".strip()


def _is_extra(row: Mapping[str, str]) -> bool:
    """Whether a row is no student's: one that Canvas adds, or a repeat of the header."""
    name, cells = _name(row), row.values()
    posting_policy = not _first(row, _LOGIN) and not name and any("posting" in cell.casefold() for cell in cells)
    return heading(name) in _CANVAS_EXTRAS or posting_policy or [*map(heading, cells)] == [*row]


def _why_no_student(row: Mapping[str, str]) -> str | None:
    role, status = row.get("role", ""), _first(row, _STATUS)
    if role and role.casefold() != "student":
        return f"whose role is {show(role)}"
    return f"whose status is {show(status)}" if _GONE.search(heading(status)) else None


def _person(row: Mapping[str, str]) -> NewPerson:
    login, name, email, team = _first(row, _LOGIN), _name(row), _first(row, _EMAIL), _first(row, _TEAM)
    if not login:
        raise UsageError(f"{show(name) if name else 'the row'} has no login")
    return NewPerson(
        login=check_login(login),
        real_name=one_line(name, 200),
        email=email if is_address(email) else "",
        section=one_line(_first(row, _SECTION), 200),
        team=None if is_placeholder(team) else one_line(team, 100),
    )


def _doubts(row: Mapping[str, str]) -> Iterator[str]:
    """Cells that were not taken at their word."""
    email, team, status = _first(row, _EMAIL), _first(row, _TEAM), _first(row, _STATUS)
    if team and is_placeholder(team):
        yield f"{show(team)} was read as no team"
    if not is_placeholder(email) and not is_address(email) and email != _first(row, _LOGIN):
        yield f"{show(email)} was left out, as it is not an email address"
    if not _ENROLLED.fullmatch(heading(status)):
        yield f"the status {show(status)} was read as enrolled"


def read_roster(text: str, filename: str) -> Roster:
    """Raises `UsageError` that names the bad rows, if there are any."""
    filename = one_line(filename)
    headings, rows = _table(text, filename)
    if len(rows) > MAX_PEOPLE:
        raise UsageError(f"{filename} has too many rows; the limit is {MAX_PEOPLE:,}")
    roster, problems = Roster(), []
    seen: dict[str, tuple[int, NewPerson]] = {}
    groups: dict[str, str] = {}
    doubts: dict[str, int] = {}
    for line, cells in rows:
        row = dict(zip(headings, [*cells, *[""] * len(headings)], strict=False))
        if _is_extra(row):
            continue
        if reason := _why_no_student(row):
            roster.notes.append(f"{filename}:{line}: passed over {show(_first(row, _LOGIN))}, {reason}")
            continue
        try:
            if any(cells[len(headings) :]):
                raise UsageError("the row has more columns than the header; put text that holds commas in quotes")
            person = _person(row)
            first_line, first = seen.setdefault(person.login.casefold(), (line, person))
            if (first.team or "").casefold() != (person.team or "").casefold() or first.real_name != person.real_name:
                raise UsageError(f"{person.login} is also on line {first_line}, with another name or team")
        except UsageError as error:
            problems.append(f"{filename}:{line}: {error}")
            continue
        groups.setdefault(first.login, _first(row, _GROUPS))
        for doubt in _doubts(row):
            doubts.setdefault(doubt, line)
    if problems:
        more = [f"... and {len(problems) - 10} more bad rows"] if len(problems) > 10 else []
        raise UsageError("\n".join([*problems[:10], *more, "Nothing was imported."]))
    roster.people = [person for _, person in seen.values()]
    if not roster.people:
        raise UsageError("\n".join([f"{filename} lists no students", *roster.notes[:10]]))
    roster.notes += [f"{filename}:{line}: {doubt}" for doubt, line in doubts.items()]
    # Canvas and Moodle name a group once in a course. Only staff's own sheets number teams within a section.
    if set(headings) & set(_OWN_TEAM):
        roster.notes += split_by_section(roster.people)
    elif not set(headings) & set(_TEAM):
        roster.notes += teams_from_groups(roster.people, groups)
    return roster
