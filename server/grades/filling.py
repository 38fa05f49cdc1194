"""Filling one column of a course's gradebook with grades."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, about
from agent_sdk.core.text import count
from server.course.competitions import get_competition
from server.grades.facts import rubric_of
from server.grades.lms import by_flag, number, read_sheet
from server.grades.values import released_values, run_values
from server.store.models import Person
from server.wire.grades import Filled, FillRequest


def _index(students: Sequence[Person], key_of: Callable[[Person], str]) -> dict[str, Person]:
    """Without keys that several students share."""
    found = defaultdict(list)
    for person in students:
        found[key_of(person).casefold()].append(person)
    return {key: holders[0] for key, holders in found.items() if key and len(holders) == 1}


def _match(rows: Sequence[list[str]], students: Sequence[Person]) -> tuple[dict[int, Person], list[str]]:
    """Each row's student, from the row's logins and emails; and the matches that staff should check."""
    exact = _index(students, lambda person: person.email) | _index(students, lambda person: person.login)
    matched = {}
    for at, keys in enumerate(rows):
        if person := next((exact[key.casefold()] for key in keys if key.casefold() in exact), None):
            matched[at] = person

    # One side may have "ann" where the other has "ann@example.edu". Two different addresses never match.
    taken = {person.login for person in matched.values()}
    short = _index(students, lambda person: person.login.partition("@")[0])
    guesses = {}
    for at, keys in enumerate(rows):
        person = short.get(keys[0].casefold().partition("@")[0]) if keys and at not in matched else None
        if person and person.login not in taken and not ("@" in keys[0] and "@" in person.login + person.email):
            guesses[at] = person
    claims = Counter(person.login for person in guesses.values())
    guesses = {at: person for at, person in guesses.items() if claims[person.login] == 1}
    return matched | guesses, [f"{rows[at][0]} as {person.login}" for at, person in guesses.items()]


def _check_range(values: Sequence[float], points: float | None) -> list[str]:
    """Moodle refuses a whole file for one value out of range, and the others cap it or give extra credit."""
    if not values:
        return []
    span = f"run from {number(min(values))} to {number(max(values))}"
    advice = f"a scale maps them onto the points{by_flag('--scale LOW:HIGH')}"
    if points is None:
        return [f"The file doesn't say what the column is out of, so check that the values fit. They {span}; {advice}."]
    if min(values) < 0 or max(values) > points:
        with about("scale"):
            raise UsageError(f"the column takes 0 to {points:g}, but the values {span}; {advice}")
    return []


def fill_gradebook(session: Session, name: str, request: FillRequest, run_id: int | None = None) -> Filled:
    """Only students who get a grade have a row, since any other cell would overwrite one given since the export."""
    competition, sheet = get_competition(session, name), read_sheet(request.text, request.filename)
    rubric = rubric_of(competition) if request.value is None else None
    with about("column"):
        column = sheet.column(request.column, request.points or (rubric.out_of if rubric else None))
    with about("points"):
        points = sheet.points(column, request.points)
    found = (released_values if request.value is None else run_values)(session, competition, run_id, request, points)
    enrolled = session.scalars(select(Person).where(~Person.staff).order_by(Person.id))
    students = [each for each in enrolled if each.login in found.points or not each.withdrawn]

    rows, mark = sheet.students(), sheet.decimal_mark(column)
    matched, guessed = _match([sheet.keys(row) for row in rows], students)
    if not matched:
        example = f", such as {sheet.label(rows[0])}," if rows else ""
        raise UsageError(f"no student in the file{example} has the login or email of a student in {name}")
    logins = {at: person.login for at, person in sorted(matched.items())}
    closed, close, values, graded, replaced = defaultdict(list), [], [], [], 0
    for row, login in ((rows[at], login) for at, login in logins.items() if login in found.points):
        if reason := sheet.why_closed(row, column):
            closed[reason].append(login)
        elif (value := found.points[login]) is None:
            close.append(login)
        else:
            values.append(value)
            old, row[column] = row[column].strip(), number(value).replace(".", mark)
            replaced += old not in ("", "-", row[column])
            graded.append(row)

    notes = [*sheet.notes, *_check_range(values, points), *found.notes]
    if guessed:
        notes.append(f"Matched by the part before the @: {', '.join(guessed)}.")
    notes += [f"{reason}, so left out: {', '.join(who)}." for reason, who in closed.items()]
    if close:
        notes.append(
            f"Too close to the baseline to call, or too few games to tell, so left out: {', '.join(close)}. "
            f"Grade them by hand, or choose to pass or fail them all{by_flag('--too-close pass|fail')}."
        )
    if replaced:
        notes.append(f"Replaced {count(replaced, 'earlier grade')}.")
    return Filled(
        run=found.run,
        column=sheet.header[column],
        filled=len(values),
        not_played=[login for login in logins.values() if login not in found.points],
        only_in_file=[sheet.label(row) for at, row in enumerate(rows) if at not in matched],
        only_in_arena=[each.login for each in students if each.login not in logins.values()],
        notes=notes,
        text=sheet.upload(column, graded),
    )
