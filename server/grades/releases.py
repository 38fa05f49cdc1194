"""Releases: rows that are copied from the draft, and never change."""

from dataclasses import dataclass

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from agent_sdk.core.text import count
from server.course.auth.tokens import Caller
from server.course.calendar.deadlines import windows_of
from server.course.calendar.finals import owed_final
from server.course.competitions import get_competition
from server.course.errors import Refusal
from server.course.steps import GradeNeutralStep
from server.course.teams import members
from server.grades.borrowing import notes_on_borrowing
from server.grades.changes import difference
from server.grades.draft import Grade, Student
from server.grades.facts import Facts
from server.grades.marking import on_sheet, require_rubric
from server.store.models import Competition, LmsCourse, Person, ReleasedRow, now
from server.wire.grading import Assessment, Released, ReleasedGrade
from server.wire.steps import Effect, Preview, by_command
from server.wire.times import time_in
from server.wire.windows import Window


def newest_rows() -> Select[int]:
    """The ids of the rows that hold: each student's newest, in each competition."""
    return select(func.max(ReleasedRow.id)).group_by(ReleasedRow.competition_id, ReleasedRow.person_id).correlate(None)


def released_grades(session: Session, competition_id: int, person_id: int | None = None) -> dict[str, ReleasedGrade]:
    """By login."""
    newest = newest_rows().where(ReleasedRow.competition_id == competition_id)
    if person_id is not None:
        newest = newest.where(ReleasedRow.person_id == person_id)
    rows = select(Person.login, ReleasedRow).join(Person).where(ReleasedRow.id.in_(newest), ~Person.being_removed)
    return {
        login: ReleasedGrade(**row.assessment, out_of=row.out_of, run=row.run_id, released_at=row.released_at)
        for login, row in session.execute(rows)
    }


def change_from(released: ReleasedGrade | None, grade: Grade) -> str | None:
    """What a release would change for one student."""
    if released is None:
        return None if grade.assessment.points is None else "not released yet"
    was = Assessment(**{name: getattr(released, name) for name in Assessment.model_fields})
    old = Grade(was, released.run, released.out_of, grade.played, grade.unplayed_version)
    return difference(old, grade) or (None if was == grade.assessment else "the reasons have changed")


def final_to_come(session: Session, competition: Competition) -> list[str]:
    if owed := owed_final(session, competition):
        when = "now" if owed.is_due else f"at {time_in(owed.at, competition.timezone)}"
        return [f"A final starts by itself {when}, and the draft grades will then come from it."]
    return ["A final has begun, and hasn't finished."] if competition.final_unfinished else []


def _still_extended(session: Session, competition: Competition) -> set[str]:
    """The logins whose window only an extension keeps open."""
    if Window.of(competition).is_open(now()):
        return set()
    windows, teams = windows_of(session, competition), members(session, competition.id)
    return {person.login for key, people in teams.items() if windows[key].is_open(now()) for person in people}


class _Plan:
    def __init__(self, session: Session, competition: Competition, logins: list[str]) -> None:
        facts, name = Facts.read(session, competition), competition.name
        require_rubric(facts, name)
        if competition.draft:
            raise Refusal(f"{name} hasn't opened, so it has no grades to release")
        if facts.run is None:
            raise Refusal(f"{name} has no graded run yet; play its final{by_command(f'admin final {name}')}")
        named = [on_sheet(session, facts, login) for login in logins]
        students = list({each.id: each for each in named}.values()) or facts.students
        self.facts = facts
        self.grades, self.released = facts.draft().grades, released_grades(session, competition.id)
        self.left_out = [each for each in students if self.grades[each.login].assessment.points is None]
        self.changed = [
            each
            for each in students
            if self.grades[each.login].assessment.points is not None
            and change_from(self.released.get(each.login), self.grades[each.login])
        ]

    def effect_on(self, student: Student, name: str) -> Effect:
        old, new = self.released.get(student.login), self.grades[student.login]
        how = change_from(old, new) if old else f"gets {new.assessment.points:g} of {new.out_of:g}"
        return Effect(logins=[student.login], competition=name, how=how)

    def note_on(self, student: Student) -> str:
        stays = " Their released grade stays." if student.login in self.released else ""
        return f"{student.login} is left out. {' '.join(self.grades[student.login].notes)}{stays}"


@dataclass(frozen=True)
class ReleaseGrades(GradeNeutralStep[Released]):
    competition: str
    logins: list[str]
    """Empty for everyone."""

    def prepare(self, session: Session) -> None:
        competition = get_competition(session, self.competition)
        notes_on_borrowing(session, competition, Facts.read(session, competition), copies=True)

    def preview(self, session: Session) -> Preview:
        competition = get_competition(session, self.competition)
        plan = _Plan(session, competition, self.logins)
        notes = [*map(plan.note_on, plan.left_out), *final_to_come(session, competition)]
        releasing = [each.login for each in plan.changed]
        if outdated := [login for login in releasing if plan.grades[login].unplayed_version]:
            notes.append(f"The graded run didn't play the graded version of: {', '.join(outdated)}.")
        if extended := sorted(_still_extended(session, competition).intersection(releasing)):
            notes.append(f"These can still send work, under an extension: {', '.join(extended)}.")
        borrowed = notes_on_borrowing(session, competition, plan.facts, copies=True)
        notes += [f"{login}: {' '.join(borrowed[login])}" for login in releasing if borrowed.get(login)]
        if plan.changed:
            notes.append("Students see these at once. Only another release can change them.")
            if linked := session.scalar(select(LmsCourse).where(LmsCourse.linked, ~LmsCourse.paused)):
                notes.append(f"They are also sent to the gradebook of {linked.title}.")
        return Preview(
            action=f"Release {count(len(plan.changed), 'grade')} of {self.competition}",
            touched=[plan.effect_on(each, self.competition) for each in plan.changed],
            notes=notes,
            irreversible=bool(plan.changed),
        )

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Released:
        competition = get_competition(session, self.competition)
        plan, moment = _Plan(session, competition, self.logins), now()
        for student in plan.changed:
            grade = plan.grades[student.login]
            session.add(
                ReleasedRow(
                    competition_id=competition.id,
                    person_id=student.id,
                    released_by=caller.login,
                    released_at=moment,
                    run_id=grade.run,
                    out_of=grade.out_of,
                    assessment=grade.assessment.document(),
                )
            )
        done = f"{count(len(plan.changed), 'grade')} in {self.competition}"
        if plan.changed:
            caller.log(session, f"released {done}")
        return Released(
            released=[each.login for each in plan.changed],
            left_out=[each.login for each in plan.left_out],
            notes=[f"Released {done}.", *map(plan.note_on, plan.left_out)],
        )


def release_if_automatic(session: Session, competition: Competition, caller: Caller) -> None:
    """Call it when a final has finished. Only the first release is automatic, and only after the last final."""
    wanted = competition.options.release == "auto" and competition.rubric and not competition.draft
    if not wanted or released_grades(session, competition.id) or final_to_come(session, competition):
        return
    waiting = _still_extended(session, competition)  # they would be shown a grade for work that they have yet to send
    if logins := [each.login for each in Facts.read(session, competition).students if each.login not in waiting]:
        # Nobody would read the preview, and reading everyone's code for it would hold up the final's end.
        ReleaseGrades(competition.name, logins).apply(session, caller, Preview(action="Release"))
