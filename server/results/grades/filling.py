"""Filling one column of a Canvas or Moodle gradebook with a run's results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, suggestion
from agent_sdk.core.text import count, show
from server.results.gradebook import gradebook
from server.results.grades.lms import read_sheet
from server.wire.grades import Filled, FillRequest, Grade, Gradebook

_FIGURES = ("mean", "lead", "rank")


def _baseline(book: Gradebook, value: str) -> str | None:
    """The one that `beats:NAME` names."""
    kind, _, name = (part.strip() for part in value.partition(":"))
    if kind in _FIGURES and not name:
        return None
    if kind != "beats" or not name:
        raise UsageError(f"the value must be mean, lead, rank or beats:BASELINE, not {show(value)}")
    found = [each for each in book.baselines if each.casefold() == name.casefold()]
    if not found:
        known = f"; its baselines are {', '.join(book.baselines)}" if book.baselines else ", or any other"
        raise UsageError(f"run {book.run} has no baseline {show(name)}{suggestion(name, book.baselines) or known}")
    return name if name in found else found[0]


def _index(grades: Sequence[Grade], key_of: Callable[[Grade], str]) -> dict[str, Grade]:
    """Without keys that several students share."""
    found = defaultdict(list)
    for grade in grades:
        found[key_of(grade).casefold()].append(grade)
    return {key: holders[0] for key, holders in found.items() if key and len(holders) == 1}


def _match(rows: Sequence[list[str]], grades: Sequence[Grade]) -> tuple[dict[int, Grade], list[str]]:
    """Each row's student, from the row's logins and emails; and the matches that staff should check."""
    exact = _index(grades, lambda grade: grade.email) | _index(grades, lambda grade: grade.login)
    matched = {}
    for at, keys in enumerate(rows):
        if grade := next((exact[key.casefold()] for key in keys if key.casefold() in exact), None):
            matched[at] = grade

    # One side may have "ann" where the other has "ann@example.edu". Two different addresses never match.
    taken = {grade.login for grade in matched.values()}
    short = _index(grades, lambda grade: grade.login.partition("@")[0])
    guesses = {}
    for at, keys in enumerate(rows):
        grade = short.get(keys[0].casefold().partition("@")[0]) if keys and at not in matched else None
        if grade and grade.login not in taken and not ("@" in keys[0] and "@" in grade.login + grade.email):
            guesses[at] = grade
    claims = Counter(grade.login for grade in guesses.values())
    guesses = {at: grade for at, grade in guesses.items() if claims[grade.login] == 1}
    return matched | guesses, [f"{rows[at][0]} as {grade.login}" for at, grade in guesses.items()]


def fill_gradebook(session: Session, name: str, request: FillRequest, run_id: int | None = None) -> Filled:
    """A cell changes only where its student played and isn't excused."""
    book = gradebook(session, name, run_id)
    baseline = _baseline(book, request.value)
    sheet = read_sheet(request.text, request.filename)
    column = sheet.column(request.column)
    points = request.points or sheet.points(column) or 1.0
    if baseline and not (request.points or sheet.points(column)):
        sheet.notes.append("The file doesn't say what the column is out of, so it is out of 1 unless you give points.")
    if baseline or request.points:
        sheet.set_points(column, points)

    rows = sheet.students()
    matched, guessed = _match([sheet.keys(row) for row in rows], book.entrants)
    if not matched:
        example = f", such as {sheet.label(rows[0])}," if rows else ""
        raise UsageError(f"no student in the file{example} has the login or email of a student in {name}")
    absent, excused, close, values, replaced = [], [], [], [], 0
    for at, grade in sorted(matched.items()):
        old = rows[at][column].strip()
        if grade.rank is None:
            absent.append(grade.login)
        elif old.upper() == "EX":
            excused.append(grade.login)
        else:
            verdict = grade.verdict(baseline) if baseline else None
            if verdict == "too close":
                close.append(grade.login)
            if not baseline:
                value = getattr(grade, request.value.strip(" :"))
            elif verdict == "beats":
                value = points
            else:
                value = 0.0
            values.append(value)
            rows[at][column] = sheet.number(value)
            if old not in ("", "-", rows[at][column]):
                replaced += 1

    notes = sheet.notes
    for what, who in (
        ("Matched by the part before the @", guessed),
        ("Excused, so left as they were", excused),
        (f"Too close to {baseline} to call, so given 0", close),
    ):
        if who:
            notes.append(f"{what}: {', '.join(who)}.")
    if replaced:
        notes.append(f"Replaced {count(replaced, 'earlier grade')}.")
    top = request.points or sheet.points(column)
    if outside := sum(value < 0 or (top is not None and value > top) for value in values):
        allowed = f"outside 0 to {top:g}" if top else "below 0"
        notes.append(f"The column has {count(outside, 'value')} {allowed}. A {request.value} is not scaled to points.")
    found = {grade.login for grade in matched.values()}
    return Filled(
        run=book.run,
        column=sheet.header[column],
        filled=len(values),
        not_played=absent,
        only_in_file=[sheet.label(row) for at, row in enumerate(rows) if at not in matched],
        only_in_arena=[grade.login for grade in book.entrants if grade.login not in found],
        notes=notes,
        text=sheet.text(),
    )
