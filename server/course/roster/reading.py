"""From a roster's text to the students that it lists."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from agent_sdk.core.errors import UsageError, about
from agent_sdk.core.text import one_line, show
from server.course.auth.mail import is_address
from server.course.people import check_login
from server.course.spreadsheets import Row, find_spreadsheet, heading, plain_id, rows_of
from server.wire.people import NewPerson
from server.wire.steps import by_command

MAX_PEOPLE = 5000

# Headings, in order of preference.
_EMAIL = ("email", "emails", "email address", "e mail")
_LOGIN = ("sis login id", "login", "logins", "login id", "netid", *_EMAIL, "username")
_TEAM = ("team", "teams", "team name", "team number", "team no", "team no.", "team #")
_CANVAS_TEAM = "group name"
_NAME = ("student", "name", "full name")
_FIRST_NAME = ("first name", "firstname", "given name")
_LAST_NAME = ("last name", "lastname", "surname", "family name")
_SECTION = ("section", "sections", "section name")
_STATUS = ("enrollment status", "enrolment status", "enrollment state", "registration status", "status")
_ROLE = ("role", "roles", "role name")
_AVAILABLE = ("availability", "available", "is active")  # Blackboard's and Brightspace's
_SUSPENDED = ("suspended",)  # Moodle's
_READ = {*_LOGIN, *_NAME, *_FIRST_NAME, *_LAST_NAME, *_SECTION, *_STATUS, *_ROLE, *_AVAILABLE, *_SUSPENDED}
_KNOWN = {*_READ, *_TEAM, _CANVAS_TEAM, "group", "groups"}
_IDS = ("id", "sid", "sis user id", "student id", "id number", "integration id", "orgdefinedid", "org defined id")
_MOODLE_GRADEBOOK = "last downloaded from this course"
_NO_TEAMS = {*_READ, *_IDS, _MOODLE_GRADEBOOK, "end of line indicator", "last access"}
# How Moodle, Brightspace and Blackboard head their grades.
_GRADES = re.compile(r"\((real|percentage|letter|feedback)\)$| grade( <.*>| numerator| denominator)?$|\[total pts")

_STUDENT = re.compile(r"((student|learner)s?(enrollment)?\W*)*")  # perhaps once for each section
_NO = ("no", "n", "false", "0")
_ENROLLED = re.compile(r"|(web )?registered|enroll?ed|active|current|invited")
_GONE = re.compile(
    r"\b(drop|withdr[ae]w|wait ?list|inactive|suspended|deleted|cancel|unenrol|not (enrol|current|regist))|^w$"
)
_CANVAS_EXTRAS = ("points possible", "student, test", "test student")
_LIST_HEADINGS = ("student", "students", "name", "names", "user", "users", "usernames", "id", "roster")
_BY_TEAMS_FROM = by_command("admin roster import FILE --teams-from COLUMN")
_PLACEHOLDER = re.compile(
    r"|na|none|null|nil|nan|no|tb[acd]|solo|alone|individual|unassigned|unknown|no(team|group)s?|not(assigned|inagroup)"
)
_NUMBERED = re.compile(r"(team|group|pair)?\W*(\d+|[a-z]\d*)", re.IGNORECASE)

_Cells = Mapping[str, Sequence[str]]
"""Under each heading, a row's cells that aren't empty. Several columns may share a heading."""


def is_placeholder(cell: str) -> bool:
    """Such as N/A, a dash, (none) or nothing. Taken for a team, it would have strangers share code and a grade."""
    return bool(_PLACEHOLDER.fullmatch(re.sub(r"[\s\-\u2010-\u2015\u2212_./\\?#*()\[\]<>]", "", cell.casefold())))


def split_by_section(people: Sequence[NewPerson]) -> list[str]:
    """Tell apart teams that share only a number: one that has two or more students in each of several sections."""
    numbered = defaultdict(list)
    for person in people:
        if person.team and person.section and _NUMBERED.fullmatch(person.team):
            numbered[person.team.casefold()].append(person)
    notes = []
    for members in numbered.values():
        sizes = Counter(person.section.casefold() for person in members)
        if sum(size > 1 for size in sizes.values()) > 1:
            name = members[0].team
            for person in members:
                person.team = f"{name} ({one_line(person.section, 80)})"
            teams = ", ".join(sorted({str(person.team) for person in members}))
            notes.append(
                f"the team {show(name)} is in {len(sizes)} sections, and was read as one team in each: {teams}; "
                "if it is a single team, give it a name that isn't a number"
            )
    return notes


@dataclass
class Roster:
    people: list[NewPerson] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    source: str = "this file"
    perhaps: list[str] = field(default_factory=list)
    """The logins of enrolled students whom it may list under another name, and who so aren't said to have left."""


def _plain_list(text: str, filename: str, enough: int) -> list[Row]:
    """A file with no header has one login a line."""
    for delimiter in ",;\t":
        for line, cells in islice(rows_of(text, delimiter, filename), enough):
            if sum(bool(cell.strip()) for cell in cells) > 1:
                raise UsageError(
                    f"{filename}:{line}: there are several columns, but none is headed Login, Username, Email, "
                    "Email address or SIS Login ID; add a header row, such as: login,team"
                )
    rows = islice(rows_of(text, ",", filename), enough)
    plain = [(line, [login]) for line, cells in rows if (login := "".join(cells).strip().strip(";\t "))]
    return plain[1:] if plain and heading(plain[0][1][0]) in _LIST_HEADINGS else plain


def _header_and_rows(text: str, filename: str) -> tuple[list[str], list[Row]]:
    """The header, and the rows below them."""
    enough = MAX_PEOPLE + 2  # to tell that there are too many
    spreadsheet = find_spreadsheet(text, filename, keys=_LOGIN, known=_KNOWN, typed=True)
    if spreadsheet is None:
        return ["login"], _plain_list(text, filename, enough)
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in islice(spreadsheet.rows, enough)]
    return [cell.strip() for cell in spreadsheet.header], rows


def _teammates(rows: Sequence[Row], column: int) -> set[frozenset[int]]:
    """The lines that a column puts together, whatever it calls their teams."""
    teams = defaultdict(set)
    for line, cells in rows:
        if column < len(cells) and not is_placeholder(cells[column]):
            teams[cells[column].casefold()].add(line)
    return set(map(frozenset, teams.values()))


def _plain_team_column(header: Sequence[str], rows: Sequence[Row], filename: str) -> int | None:
    """One that plainly means a team: a group may as well be a section. If there are several, they must agree."""
    headings = [heading(cell) for cell in header]
    plain = (*_TEAM, _CANVAS_TEAM) if {"canvas user id", "login id"} & set(headings) else _TEAM
    columns = [at for title in plain for at, each in enumerate(headings) if each == title]
    filled = {at: teams for at in columns if (teams := _teammates(rows, at))}
    first = next(iter(filled or columns), None)
    if first in filled and any(teams != filled[first] for teams in filled.values()):
        with about("teams_from"):
            raise UsageError(
                f"{filename} has columns that make different teams: {_listed([header[at] for at in filled])}; "
                f"delete all but one, or take the teams from one{_BY_TEAMS_FROM}"
            )
    return first


def _team_column(header: Sequence[str], rows: Sequence[Row], filename: str, named: str | None) -> int | None:
    if named is None:
        return _plain_team_column(header, rows, filename)
    headings = [heading(cell) for cell in header]
    if (found := headings.count(heading(named))) != 1:
        with about("teams_from"):
            raise UsageError(
                f"{filename} has {'several columns' if found else 'no column'} headed {show(named)}; "
                f"its columns are {_listed(header)}"
            )
    return headings.index(heading(named))


def _listed(titles: Sequence[str]) -> str:
    return ", ".join(map(show, titles[:20])) + (" and more" if titles[20:] else "")


def _unused(header: Sequence[str], rows: Sequence[Row], team_column: int | None) -> list[str]:
    """Columns that hold something and might name teams. Grades don't; Canvas's have points possible."""
    points = [cells for _, cells in rows if heading(cells[0]) == "points possible"]
    graded = {at for cells in points for at, cell in enumerate(cells) if cell}
    graded |= {at for at, title in enumerate(header) if _GRADES.search(heading(title))}
    filled = {at for _, cells in rows for at, cell in enumerate(cells) if cell} - graded - {team_column}
    return [title for at, title in enumerate(header) if at in filled and heading(title) not in _NO_TEAMS]


def _by_heading(headings: Sequence[str], cells: Sequence[str]) -> _Cells:
    row: dict[str, list[str]] = {each: [] for each in headings}
    for title, cell in zip(headings, cells, strict=False):
        if value := plain_id(cell) if title == "username" else cell:
            row[title].append(value)
    return row


def _all(row: _Cells, headings: Sequence[str]) -> list[str]:
    return [cell for each in headings for cell in row.get(each, ())]


def _first(row: _Cells, headings: Sequence[str]) -> str:
    return next(iter(_all(row, headings)), "")


def _email(row: _Cells) -> str:
    return next(filter(is_address, _all(row, _EMAIL)), "")


def _login_heading(row: _Cells) -> str:
    """The same for every row. If a username stood in for a missing email, a later file would add the student again."""
    return next(each for each in _LOGIN if each in row)


def _login(row: _Cells) -> str:
    title = _login_heading(row)
    return (_email(row) or _first(row, _EMAIL)) if title in _EMAIL else _first(row, [title])


def _name(row: _Cells) -> str:
    return _first(row, _NAME) or f"{_first(row, _FIRST_NAME)} {_first(row, _LAST_NAME)}".strip()


def _is_extra(row: _Cells) -> bool:
    """Whether a row is no student's: one that Canvas adds, or a repeat of the header."""
    name, cells = _name(row), _all(row, [*row])
    posting_policy = not _login(row) and not name and any("posting" in cell.casefold() for cell in cells)
    repeat = all({*map(heading, row[title])} == {title} for title in row if title)
    return heading(name) in _CANVAS_EXTRAS or posting_policy or repeat


def _why_no_student(row: _Cells) -> str | None:
    role, status, suspended = _first(row, _ROLE), _first(row, _STATUS), _first(row, _SUSPENDED)
    if not _STUDENT.fullmatch(role.casefold()):
        return f"whose role is {show(role)}"
    if heading(available := _first(row, _AVAILABLE)) in _NO:
        return f"whose availability is {show(available)}"
    if heading(suspended) not in _NO and not is_placeholder(suspended):
        return "who is suspended"
    if _first(row, ["username"]).casefold().endswith("_previewuser"):
        return "who is a teacher's preview in Blackboard"
    return f"whose status is {show(status)}" if _GONE.search(heading(status)) else None


def _person(row: _Cells, team: str) -> NewPerson:
    login, name = _login(row), _name(row)
    if not login:
        raise UsageError(f"{show(name) if name else 'the row'} has no login in the column {show(_login_heading(row))}")
    return NewPerson(
        login=check_login(login),
        real_name=one_line(name, 200),
        email=_email(row),
        section=one_line(_first(row, _SECTION), 200),
        team=None if is_placeholder(team) else one_line(team, 100),
    )


def _doubts(row: _Cells, team: str) -> Iterator[str]:
    """Cells that were not taken at their word."""
    login, status = _login(row), _first(row, _STATUS)
    if team and is_placeholder(team):
        yield f"{show(team)} was read as no team"
    for email in _all(row, _EMAIL):
        if not is_placeholder(email) and not is_address(email) and email != login:
            yield f"{show(email)} was left out, as it is not an email address"
    if len({email.casefold() for email in _all(row, _EMAIL) if is_address(email)}) > 1:
        yield "where a row has several addresses, only one was kept; if it is the wrong one, delete its column"
    if (title := _login_heading(row)) not in _EMAIL and len({each.casefold() for each in row[title]}) > 1:
        yield f"where the columns headed {show(title)} differ, the first was taken as the login"
    if not _ENROLLED.fullmatch(heading(status)):
        yield f"the status {show(status)} was read as enrolled"


def read_roster(text: str, filename: str, teams_from: str | None = None) -> Roster:
    """Raises `UsageError` that names the bad rows, if there are any."""
    filename = one_line(filename)
    header, rows = _header_and_rows(text, filename)
    headings, team_column = [heading(cell) for cell in header], _team_column(header, rows, filename, teams_from)
    team_heading = None if team_column is None else headings[team_column]
    if len(rows) > MAX_PEOPLE:
        raise UsageError(f"{filename} has too many rows; the limit is {MAX_PEOPLE:,}")
    roster, problems = Roster(), []
    seen: dict[str, tuple[int, NewPerson]] = {}
    doubts: dict[str, int] = {}
    for line, cells in rows:
        row = _by_heading(headings, cells)
        if _is_extra(row):
            continue
        if reason := _why_no_student(row):
            roster.notes.append(f"{filename}:{line}: passed over {show(_login(row) or _name(row))}, {reason}")
            continue
        team = cells[team_column] if team_column is not None and team_column < len(cells) else ""
        try:
            if any(cells[len(headings) :]):
                raise UsageError("the row has more columns than the header; put text that holds commas in quotes")
            if "," in team and teams_from and team_heading not in _TEAM:  # as Moodle lists all of a student's groups
                raise UsageError(
                    f"{show(team)} may be several groups; keep only the team, or head the column Team if it is one name"
                )
            person = _person(row, team)
            first_line, first = seen.setdefault(person.login.casefold(), (line, person))
            if (first.team or "").casefold() != (person.team or "").casefold() or first.real_name != person.real_name:
                raise UsageError(f"{person.login} is also on line {first_line}, with another name or team")
        except UsageError as error:
            problems.append(f"{filename}:{line}: {error}")
            continue
        for doubt in _doubts(row, team):
            doubts.setdefault(doubt, line)
    if problems:
        more = [f"... and {len(problems) - 10} more bad rows"] if len(problems) > 10 else []
        raise UsageError("\n".join([*problems[:10], *more, "Nothing was imported."]))
    roster.people = [person for _, person in seen.values()]
    if not roster.people:
        raise UsageError("\n".join([f"{filename} lists no students", *roster.notes[:10]]))
    roster.notes += [f"{filename}:{line}: {doubt}" for doubt, line in doubts.items()]
    if "email address" in headings and not {*_ROLE, _MOODLE_GRADEBOOK} & {*headings}:  # Moodle's participants
        roster.notes.append(
            f"{filename} has no Role column, so everyone in it was read as a student, teachers too; "
            "in Moodle, filter the participants by the role Student and the status Active before you download them"
        )
    if not any(each.team for each in roster.people) and (unused := _unused(header, rows, team_column)):
        roster.notes.append(
            f"no teams were read, and these columns were not used: {_listed(unused)}; "
            f"if one names teams, take the teams from it{_BY_TEAMS_FROM}"
        )
    if team_heading != _CANVAS_TEAM:  # Canvas names a group once in a course
        roster.notes += split_by_section(roster.people)
    return roster
