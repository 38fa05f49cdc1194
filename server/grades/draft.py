"""The draft grades, as a pure function of the graded run, the rubric, the dates and staff's marks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from server.course.calendar.deadlines import Lateness
from server.store.models import WHOLE_GRADE
from server.wire.grading import Assessment, PartGrade
from server.wire.rubric import Earned, Part, Played, Result, Rubric


class Version(NamedTuple):
    id: int
    number: int
    digest: str


@dataclass(frozen=True)
class Student:
    """What the dates and the teams say of one student."""

    id: int
    login: str
    name: str
    team: Sequence[str]
    """The logins that are graded together, their own among them."""
    graded_version: Version | None
    lateness: Lateness
    """Of the version that played in the graded run."""


@dataclass(frozen=True)
class GradedRun:
    id: int
    final: bool
    results: Mapping[str, Result]
    """By login, as are the versions."""
    versions: Mapping[str, Version]
    left_out: frozenset[str] = frozenset()


class GivenMark(NamedTuple):
    points: float
    comment: str


Marks = Mapping[str, Mapping[str, GivenMark]]
"""By login, then by the part's name in lower case."""


@dataclass(frozen=True)
class Grade:
    """One student's, in the draft or in a release."""

    assessment: Assessment
    run: int | None
    out_of: float | None
    played: bool = False
    """Whether they were in the run."""
    unplayed_version: int | None = None
    """Their graded version, if the run didn't play it."""
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Sheet:
    run: GradedRun | None = None
    grades: Mapping[str, Grade] = field(default_factory=dict)
    """By login."""


def _marked(mark: GivenMark | None, out_of: float) -> Earned:
    if mark is None:
        return Earned(None, "not marked yet")
    if mark.points > out_of:
        return Earned(None, f"{mark.points:g} points were given, but it is now out of {out_of:g}")
    return Earned(*mark)


def _played(part: Played, run: GradedRun | None, student: Student) -> Earned:
    if run is None:
        return Earned(None, "there is no graded run yet")
    if result := run.results.get(student.login):
        return part.judge(result)
    if student.login in run.left_out:
        return Earned(None, f"left out of run {run.id}")
    if student.graded_version:
        return Earned(None, f"not in run {run.id}, though version {student.graded_version.number} is to be graded")
    return Earned(0, "no agent was entered in time")


def _part(part: Part, run: GradedRun | None, student: Student, marks: Mapping[str, GivenMark]) -> PartGrade:
    if isinstance(part, Played):
        earned = _played(part, run, student)
    else:
        earned = _marked(marks.get(part.name.casefold()), part.points)
    return PartGrade.of(part, earned)


def _total(parts: Sequence[PartGrade], late_percent: float) -> float | None:
    if not parts or any(part.points is None for part in parts):
        return None
    total = sum(part.points or 0 for part in parts)
    return round(total - abs(total) * late_percent / 100, 2) if late_percent else round(total, 6)


def _notes(run: GradedRun, student: Student, parts: Sequence[PartGrade], unplayed: Version | None) -> Iterator[str]:
    if student.login not in run.results and not (student.graded_version or student.login in run.left_out):
        yield "No agent was entered in time, so the parts that are played give 0."
    elif unplayed and student.login in run.results:
        yield f"Their graded version is now {unplayed.number}, which run {run.id} didn't play."
    elif student.login in run.versions and not student.graded_version:
        yield f"Run {run.id} played a version that was sent after their window closed."
    undecided: dict[str, list[str]] = {}
    for part in parts:
        if part.points is None:
            undecided.setdefault(part.reason, []).append(part.name)
    yield from (f"{', '.join(names)}: {reason}." for reason, names in undecided.items())


def _grade(run: GradedRun | None, rubric: Rubric | None, student: Student, marks: Mapping[str, GivenMark]) -> Grade:
    parts = [_part(part, run, student, marks) for part in rubric.parts] if rubric else []
    played = run.versions.get(student.login) if run else None
    late_percent = min(100.0, student.lateness.days * rubric.late_percent_a_day) if rubric else 0.0
    assessment = Assessment(
        points=_total(parts, late_percent) if run else None,
        parts=parts,
        version=played.number if played else None,
        late_days=student.lateness.days,
        late_percent=late_percent,
        override=None,
    )
    out_of = rubric.out_of if rubric else None
    if run is None:
        return Grade(assessment, None, out_of)
    unplayed = student.graded_version if student.graded_version != played else None
    notes = list(_notes(run, student, parts, unplayed))
    if out_of and WHOLE_GRADE in marks:
        assessment.points, assessment.override = _marked(marks[WHOLE_GRADE], out_of)
        notes.insert(0, f"Set by an instructor: {assessment.override}")
    return Grade(assessment, run.id, out_of, student.login in run.results, unplayed.number if unplayed else None, notes)


def draft(run: GradedRun | None, rubric: Rubric | None, students: Sequence[Student], marks: Marks) -> Sheet:
    """Without a rubric there are no points, but still the versions and the lateness that an export would use."""
    return Sheet(run, {each.login: _grade(run, rubric, each, marks.get(each.login, {})) for each in students})
