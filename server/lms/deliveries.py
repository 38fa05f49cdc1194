"""Which released grades the LMS has, and which it is still to get.

The queue is no list of its own. A student's newest released row waits until a score says that it has been sent, so no
release can be forgotten, and nothing but a release can be sent.
"""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Select, case, func, select, update
from sqlalchemy.orm import Session

from agent_sdk.core.text import count
from server.course.auth.tokens import Caller
from server.course.competitions import get_competition, list_competitions
from server.course.steps import GradeNeutralStep
from server.course.teams import get_student
from server.grades.facts import rubric_of
from server.grades.releases import newest_rows
from server.lms.setup import linked_course, require_linked
from server.store.models import Competition, LmsAccount, LmsColumn, LmsCourse, LmsScore, Person, ReleasedRow, now
from server.wire.grading import Noted
from server.wire.lms import Delivery, ScoreStatus, SendRequest
from server.wire.steps import Effect, Preview, by_command

PAUSED = f"this course came from a backup, and sends nothing until an instructor says so{by_command('admin lms send')}"


class Owed(NamedTuple):
    """A student's newest released grade, and all that sending it needs."""

    competition: str
    login: str
    row: ReleasedRow
    lms_id: str | None
    column: LmsColumn | None
    score: LmsScore | None

    @property
    def tried(self) -> LmsScore | None:
        """How this very row has fared."""
        return self.score if self.score and self.score.row_id == self.row.id else None

    def standing(self, course: LmsCourse) -> tuple[ScoreStatus, str | None]:
        if self.tried and self.tried.status != "waiting":
            return self.tried.status, self.tried.reason
        if course.paused:
            return "waiting", PAUSED
        if self.column and self.column.refusal:
            return "refused", f"it has no column: {self.column.refusal}"
        if self.lms_id is None:
            return "waiting", f"they have no account of the LMS yet; read its roster{by_command('admin lms sync')}"
        return "waiting", (self.tried and self.tried.reason) or course.trouble


def _owed() -> Select[str, str, ReleasedRow, str, LmsColumn, LmsScore]:
    same_cell = (LmsScore.competition_id == ReleasedRow.competition_id) & (LmsScore.person_id == ReleasedRow.person_id)
    return (
        select(Competition.name, Person.login, ReleasedRow, LmsAccount.id, LmsColumn, LmsScore)
        .select_from(ReleasedRow)
        .join(Competition)
        .join(Person, Person.id == ReleasedRow.person_id)
        .outerjoin(LmsAccount)
        .outerjoin(LmsColumn, LmsColumn.competition_id == ReleasedRow.competition_id)
        .outerjoin(LmsScore, same_cell)
        .where(ReleasedRow.id.in_(newest_rows()), ~Person.being_removed, ~Competition.being_removed)
    )


def ready_to_send(session: Session) -> list[Owed]:
    """Those that have failed least come first, so that one that always fails holds up no other."""
    is_new = LmsScore.row_id.is_distinct_from(ReleasedRow.id)
    ready = _owed().where(is_new | (LmsScore.status == "waiting"), LmsAccount.id.is_not(None))
    ready = ready.where(LmsColumn.url.is_not(None), LmsColumn.refusal.is_(None))
    order = ready.order_by(case((is_new, 0), else_=LmsScore.attempts), ReleasedRow.id)
    return [Owed(*each) for each in session.execute(order)]


def _every(session: Session, competition: str | None) -> list[Owed]:
    query = _owed().order_by(Competition.id, Person.folded_login)
    if competition is not None:
        query = query.where(Competition.id == get_competition(session, competition).id)
    return [Owed(*each) for each in session.execute(query)]


def deliveries(session: Session, competition: str | None = None) -> list[Delivery]:
    if (course := linked_course(session)) is None:
        return []
    found = []
    for each in _every(session, competition):
        status, reason = each.standing(course)
        points = each.row.assessment["points"]
        found.append(
            Delivery(competition=each.competition, login=each.login, points=points, status=status, reason=reason)
        )
    return found


def columns_to_keep(session: Session) -> list[tuple[Competition, float]]:
    """The competitions whose column is to be made, checked or changed, each with what it is out of.

    A draft has none, since students would see it. After a release the column follows releases, and not the rubric.
    """
    latest = select(func.max(ReleasedRow.id)).group_by(ReleasedRow.competition_id)
    released = {
        it.competition_id: it.out_of for it in session.scalars(select(ReleasedRow).where(ReleasedRow.id.in_(latest)))
    }
    columns = {each.competition_id: each for each in session.scalars(select(LmsColumn))}
    wanted = []
    for competition in list_competitions(session):
        rubric, column = None if competition.draft else rubric_of(competition), columns.get(competition.id)
        out_of = released.get(competition.id, rubric.out_of if rubric else None)
        if out_of is not None and (column is None or column.to_check or column.out_of != out_of):
            wanted.append((competition, out_of))
    return wanted


@dataclass(frozen=True)
class SendGrades(GradeNeutralStep[Noted]):
    """Try now what waits or was refused. It also lets a restored course send."""

    request: SendRequest

    def _chosen(self, session: Session) -> list[Owed]:
        course, logins = require_linked(session), {get_student(session, each).login for each in self.request.logins}
        again = self.request.again or (self.request.overwrite and bool(logins))
        return [
            each
            for each in _every(session, self.request.competition)
            if (not logins or each.login in logins) and (again or each.standing(course)[0] != "arrived")
        ]

    def preview(self, session: Session) -> Preview:
        chosen, course = self._chosen(session), require_linked(session)
        preview = Preview(action=f"Send {count(len(chosen), 'grade')} to {course.title}", irreversible=course.paused)
        if course.paused:
            preview.notes.append(
                "This course came from a backup. From now on it sends all its releases, so stop any other copy."
            )
        if self.request.overwrite:
            how = "their released grade replaces any that was entered in the LMS"
            preview.touched = [
                Effect(logins=[it.login], competition=it.competition, how=how, harms=True) for it in chosen
            ]
        return preview

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Noted:
        chosen, course = self._chosen(session), require_linked(session)
        for each in chosen:
            score = score_for(session, each.row)
            score.status, score.reason, score.attempts, score.overwrite = "waiting", None, 0, self.request.overwrite
        session.execute(update(LmsColumn).values(to_check=True, refusal=None))
        course.paused, course.trouble, course.failures, course.retry_at = False, None, 0, now()
        caller.log(session, f"sent {count(len(chosen), 'grade')} to the LMS again")
        return Noted(notes=[f"Sending {count(len(chosen), 'grade')}{by_command('admin lms show')}."])


def score_for(session: Session, row: ReleasedRow) -> LmsScore:
    """The record of sending this row, which takes the place of that of the student's earlier one."""
    score = session.get(LmsScore, (row.competition_id, row.person_id))
    score = score or LmsScore(competition_id=row.competition_id, person_id=row.person_id)
    if score.row_id != row.id:
        score.row_id, score.status, score.reason, score.attempts, score.overwrite = row.id, "waiting", None, 0, False
    session.add(score)
    return score
