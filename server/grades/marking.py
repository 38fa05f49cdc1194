"""The staff steps that enter marks, and that set a whole grade."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, about, suggestion
from agent_sdk.core.text import count, one_line, show
from server.course.auth.tokens import Caller
from server.course.competitions import get_competition
from server.course.errors import Checks, NotFound, Refusal
from server.course.steps import CompetitionStep
from server.course.teams import get_student
from server.grades.draft import Student
from server.grades.facts import Facts
from server.store.models import WHOLE_GRADE, Mark
from server.wire.grading import MAX_COMMENT, NewMark, NewOverride, Noted
from server.wire.rubric import Marked, Rubric
from server.wire.steps import Preview, by_command


def require_rubric(facts: Facts, name: str) -> Rubric:
    if facts.rubric is None:
        raise Refusal(f"{name} has no rubric; attach one{by_command(f'admin competition attach {name} --rubric FILE')}")
    return facts.rubric


def on_sheet(session: Session, facts: Facts, login: str) -> Student:
    if login not in facts.by_login:
        login = get_student(session, login).login
    if login not in facts.by_login:
        raise Refusal(f"{login} is withdrawn, and isn't graded here")
    return facts.by_login[login]


def _marked_part(rubric: Rubric, name: str) -> Marked:
    wanted, names = one_line(name, 100).casefold(), [part.name for part in rubric.marked]
    if found := next((part for part in rubric.marked if part.name.casefold() == wanted), None):
        return found
    if any(part.name.casefold() == wanted for part in rubric.parts):
        raise UsageError(f"the run decides {show(name)}, so it takes no mark; an instructor can set the whole grade")
    known = f"; the marked parts are {', '.join(names)}" if names else ", nor any other"
    raise NotFound(f"the rubric has no marked part {show(name)}{suggestion(name, names) or known}")


def _require_within(points: float | None, out_of: float, what: str) -> None:
    if points is not None and points > out_of:
        with about("points"):
            raise UsageError(f"{what} is out of {out_of:g}, so it can't get {points:g}")


def _store(session: Session, name: str, people: list[int], part: str, points: float | None, comment: str) -> None:
    competition_id = get_competition(session, name).id
    for person_id in people:
        key = {"competition_id": competition_id, "person_id": person_id, "part": part.casefold()}
        if points is not None:
            session.merge(Mark(**key, points=points, comment=one_line(comment, MAX_COMMENT)))
        elif old := session.get(Mark, key):
            session.delete(old)


class _Entry(NamedTuple):
    team: list[Student]
    part: Marked
    given: NewMark

    def sentence(self) -> str:
        who = ", ".join(each.login for each in self.team)
        points = "no mark" if self.given.points is None else f"{self.given.points:g} of {self.part.points:g}"
        return f"{who}: {points} for {self.part.name}."


@dataclass(frozen=True)
class EnterMarks(CompetitionStep[Noted]):
    """Its reply says nothing of grades, since a TA reads it."""

    competition: str
    marks: list[NewMark]

    is_marking = True

    def _entries(self, session: Session) -> Iterator[_Entry]:
        facts = Facts.read(session, get_competition(session, self.competition))
        rubric, checks = require_rubric(facts, self.competition), Checks()
        for given in self.marks:
            with checks.field(f"{given.login}.{given.part}" if len(self.marks) > 1 else ""):
                part = _marked_part(rubric, given.part)
                student = on_sheet(session, facts, given.login)
                _require_within(given.points, part.points, part.name)
                yield _Entry([facts.by_login[login] for login in student.team], part, given)
        checks.finish()

    def preview(self, session: Session) -> Preview:
        return Preview(action=f"Enter {count(len(list(self._entries(session))), 'mark')} in {self.competition}")

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Noted:
        entries = list(self._entries(session))
        for team, part, given in entries:
            _store(session, self.competition, [each.id for each in team], part.name, given.points, given.comment)
            logins = ", ".join(each.login for each in team)
            caller.log(session, f"marked a part in {self.competition} for {logins}")
        return Noted(notes=[each.sentence() for each in entries])


@dataclass(frozen=True)
class SetGrade(CompetitionStep[Noted]):
    """One student's whole grade, in place of the parts and the lateness."""

    competition: str
    request: NewOverride

    is_marking = True

    def _student(self, session: Session) -> Student:
        facts, request = Facts.read(session, get_competition(session, self.competition)), self.request
        _require_within(request.points, require_rubric(facts, self.competition).out_of, "the rubric")
        with about("login"):
            student = on_sheet(session, facts, request.login)
            if request.points is None and WHOLE_GRADE not in facts.marks.get(student.login, {}):
                raise NotFound(f"nobody has set the grade of {student.login} in {self.competition}")
        if request.points is not None and not request.why.strip():
            with about("why"):
                raise UsageError(
                    f"give a reason, which the student will read{by_command('admin grades set ... --why TEXT')}"
                )
        return student

    def preview(self, session: Session) -> Preview:
        student = self._student(session)
        alone = ["Their teammates' grades stay as they are."] if len(student.team) > 1 else []
        notes = [*alone, "Students see it only after a release."]
        return Preview(action=f"Set the grade of {student.login} in {self.competition}", notes=notes)

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Noted:
        student, points = self._student(session), self.request.points
        _store(session, self.competition, [student.id], WHOLE_GRADE, points, self.request.why)
        caller.log(
            session, f"{'cleared' if points is None else 'set'} a grade in {self.competition} for {student.login}"
        )
        told = "follows the rubric again" if points is None else f"is set to {points:g}"
        return Noted(notes=[f"The draft grade of {student.login} {told}.", *preview.notes])
