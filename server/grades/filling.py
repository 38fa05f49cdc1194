"""Filling one column of a course's gradebook with a run's results."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, about, suggestion
from agent_sdk.core.text import count, show
from server.grades.gradebook import gradebook
from server.grades.lms import by_flag, number, read_sheet
from server.wire.grades import Filled, FillRequest, Grade, Gradebook

_FIGURES = ("mean", "lead", "rank")
_DAY_MINUTES = 24 * 60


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


def _span(scale: str) -> tuple[float, float]:
    try:
        low, high = map(float, scale.split(":"))
    except ValueError:
        low = high = 0
    if low == high or not math.isfinite(high - low):
        raise UsageError(f"the scale must be two different numbers, LOW:HIGH, such as 0:450.5, not {show(scale)}")
    return low, high


def _marking(request: FillRequest, baseline: str | None, points: float | None) -> Callable[[Grade], float | None]:
    """What a student who played gets. It is None for one who is too close to call."""
    if request.too_close and not baseline:
        with about("too_close"):
            raise UsageError(f"only beats:BASELINE can be too close to call; leave that out{by_flag('--too-close')}")
    figure = request.value.strip(" :")
    if not baseline and request.scale is None:
        if figure == "rank" and request.late_penalty:
            with about("late_penalty"):
                raise UsageError(f"a penalty would make a rank better; scale it to points{by_flag('--scale LOW:HIGH')}")
        return lambda grade: round(getattr(grade, figure), 2)
    with about("points"):
        if points is None:
            raise UsageError(f"the file doesn't say what the column is out of; give the points{by_flag('--points N')}")
        if points == 0:
            raise UsageError("the column is out of 0, so all would get 0; change it in the gradebook and export again")
    with about("scale"):
        if request.scale is None:
            undecided = {"pass": points, "fail": 0.0, None: None}[request.too_close]
            earned = {"beats": points, "too close": undecided, "loses": 0.0}
            return lambda grade: earned.get(grade.verdict(baseline or "") or "")
        if baseline:
            raise UsageError(f"only mean, lead and rank can be scaled; leave out the scale{by_flag('--scale')}")
        low, high = _span(request.scale)
    return lambda grade: min(max(0.0, round((getattr(grade, figure) - low) / (high - low) * points, 2)), points)


def _days_late(grade: Grade) -> int:
    return math.ceil((grade.late_minutes or 0) / _DAY_MINUTES)


def _penalised(value: float, grade: Grade, percent: float | None) -> float:
    share = min(1.0, _days_late(grade) * (percent or 0) / 100)
    return round(value - share * abs(value), 2) if share else value


def _notes_on_lateness(late: Sequence[Grade], percent: float | None) -> list[str]:
    who = ", ".join(f"{grade.login} ({count(_days_late(grade), 'day')})" for grade in late)
    if not late:
        return []
    if percent is None:
        return [f"Late, and given no penalty: {who}. You can set one for each day{by_flag('--late-penalty PERCENT')}."]
    return [f"Late, so {percent:g}% of their grade is taken for each day begun: {who}."]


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
    book = gradebook(session, name, run_id)
    baseline = _baseline(book, request.value)
    sheet = read_sheet(request.text, request.filename)
    with about("column"):
        column = sheet.column(request.column, request.points)
    with about("points"):
        points = sheet.points(column, request.points)
    value_of, mark = _marking(request, baseline, points), sheet.decimal_mark(column)

    rows = sheet.students()
    matched, guessed = _match([sheet.keys(row) for row in rows], book.entrants)
    if not matched:
        example = f", such as {sheet.label(rows[0])}," if rows else ""
        raise UsageError(f"no student in the file{example} has the login or email of a student in {name}")
    played = [(rows[at], grade) for at, grade in sorted(matched.items()) if grade.rank is not None]
    closed, close, values, graded, replaced = defaultdict(list), [], [], [], 0
    for row, grade in played:
        if reason := sheet.why_closed(row, column):
            closed[reason].append(grade.login)
        elif (value := value_of(grade)) is None:
            close.append(grade.login)
        else:
            values.append(value := _penalised(value, grade, request.late_penalty))
            old, row[column] = row[column].strip(), number(value).replace(".", mark)
            replaced += old not in ("", "-", row[column])
            graded.append(row)

    notes = [*sheet.notes, *_check_range(values, points)]
    notes += _notes_on_lateness([grade for _, grade in played if grade.late_minutes], request.late_penalty)
    if guessed:
        notes.append(f"Matched by the part before the @: {', '.join(guessed)}.")
    notes += [f"{reason}, so left out: {', '.join(who)}." for reason, who in closed.items()]
    if close:
        notes.append(
            f"Too close to {baseline} to call, so left out: {', '.join(close)}. "
            f"Grade them by hand, or choose to pass or fail them all{by_flag('--too-close pass|fail')}."
        )
    if replaced:
        notes.append(f"Replaced {count(replaced, 'earlier grade')}.")
    found = {grade.login for grade in matched.values()}
    return Filled(
        run=book.run,
        column=sheet.header[column],
        filled=len(values),
        not_played=[grade.login for _, grade in sorted(matched.items()) if grade.rank is None],
        only_in_file=[sheet.label(row) for at, row in enumerate(rows) if at not in matched],
        only_in_arena=[grade.login for grade in book.entrants if grade.login not in found],
        notes=notes,
        text=sheet.upload(column, graded),
    )
