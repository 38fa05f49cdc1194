"""Grades as each reader gets them: the draft for instructors, and a student's own."""

from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.text import count
from server.course.auth.tokens import Caller
from server.course.competitions import get_competition
from server.course.teams import entrant_meant, find_person
from server.grades.borrowing import notes_on_borrowing
from server.grades.facts import Facts, rubric_of
from server.grades.releases import change_from, final_to_come, released_grades
from server.results.baselines import overall_results, results_in
from server.results.entry import entrant_status
from server.results.leaderboard import get_run
from server.store.models import Competition, OverallTable, ReleasedRow
from server.wire.grading import DraftGrades, DraftRow, Forecast, PartGrade
from server.wire.rubric import Earned, Played, Rubric
from server.wire.steps import by_command
from server.wire.submissions import Status
from server.wire.times import time_in


def _notes(session: Session, competition: Competition, facts: Facts, rows: list[DraftRow]) -> Iterator[str]:
    name = competition.name
    if facts.rubric is None:
        yield f"There are no points without a rubric{by_command(f'admin competition attach {name} --rubric FILE')}."
    if facts.run is None:
        yield "There is no graded run yet. It is the final, or a run that you freeze at."
    yield from final_to_come(session, competition)
    newest = select(ReleasedRow).where(ReleasedRow.competition_id == competition.id).order_by(ReleasedRow.id.desc())
    if last := session.scalar(newest.limit(1)):
        yield f"The last release was by {last.released_by}, at {time_in(last.released_at, competition.timezone)}."
    if waiting := sum(1 for row in rows if row.change and row.points is not None):
        yield f"A release would give or change {count(waiting, 'grade')}{by_command(f'admin grades release {name}')}."


def draft_grades(session: Session, name: str) -> DraftGrades:
    competition = get_competition(session, name)
    facts, released = Facts.read(session, competition), released_grades(session, competition.id)
    grades, rows = facts.draft().grades, []
    borrowed = notes_on_borrowing(session, competition, facts, copies=False)
    for student in facts.students:
        grade, old = grades[student.login], released.get(student.login)
        if facts.run is None and student.graded_version:  # the one that a final would play now
            grade.assessment.version = student.graded_version.number
        rows.append(
            DraftRow(
                **dict(grade.assessment),
                login=student.login,
                name=student.name,
                notes=[*grade.notes, *borrowed.get(student.login, ())],
                released_points=old.points if old else None,
                change=change_from(old, grade),
            )
        )
    return DraftGrades(
        competition=name,
        run=facts.run.id if facts.run else None,
        out_of=facts.rubric.out_of if facts.rubric else None,
        rows=rows,
        notes=list(_notes(session, competition, facts, rows)),
    )


def _forecast(session: Session, competition: Competition, rubric: Rubric, status: Status) -> Forecast | None:
    if status.overall and (table := session.get(OverallTable, competition.id)):
        source, result = "today's overall table", overall_results(session, table)[status.overall.id]
    elif status.run and status.standing:
        source, result = (
            f"run {status.run.id}",
            results_in(session, get_run(session, status.run.id))[status.standing.id],
        )
    else:
        return None
    by_staff = Earned(None, "marked by staff")
    parts = [PartGrade.of(part, part.judge(result) if isinstance(part, Played) else by_staff) for part in rubric.parts]
    return Forecast(source=source, parts=parts)


def status_for(session: Session, caller: Caller, name: str, login: str | None) -> Status:
    """The caller's own, or that of the student or the entrant that staff name. A TA is shown no grade."""
    competition = get_competition(session, name)
    entrant, person = entrant_meant(session, caller, competition, login), find_person(session, login or caller.login)
    student = person if person and not person.staff else None
    status = entrant_status(session, name, entrant.id, student.login if student else None, for_staff=caller.staff)
    released = released_grades(session, competition.id, student.id).get(student.login) if student else None
    if released is None and (rubric := rubric_of(competition)):
        status.forecast = _forecast(session, competition, rubric, status)
    status.grade = None if caller.ta else released
    return status
