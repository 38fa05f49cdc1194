"""Reading from the database the facts that the draft follows from."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from server.course.calendar.deadlines import Lateness
from server.course.uploads.versions import select_graded
from server.grades.draft import GivenMark, GradedRun, Marks, Sheet, Student, Version, draft
from server.results.baselines import results_in
from server.store.models import Competition, Mark, Membership, Participant, Person, Run, Submission
from server.store.queries import graded_run, original_run
from server.wire.rubric import Result, Rubric
from server.wire.windows import Window

_VERSION = Submission.id, Submission.version, Submission.digest


def rubric_of(competition: Competition) -> Rubric | None:
    return Rubric.model_validate(competition.rubric) if competition.rubric else None


def _marks(session: Session, competition: Competition) -> Marks:
    marks: defaultdict[str, dict[str, GivenMark]] = defaultdict(dict)
    given = select(Person.login, Mark.part, Mark.points, Mark.comment).join(Person)
    for login, part, points, comment in session.execute(given.where(Mark.competition_id == competition.id)).all():
        marks[login][part] = GivenMark(points, comment)
    return marks


class _Participation(NamedTuple):
    key: str
    entrant_id: int | None
    logins: list[str]
    version: Version | None
    sent: datetime | None
    missed_deadline: datetime | None


def _participations(session: Session, run: Run | None) -> Mapping[str, _Participation]:
    """By login: the entrant that they played as, whatever their team is today."""
    if run is None:
        return {}
    sent = Submission.submitted_at, Submission.missed_deadline, *_VERSION
    field = (
        select(Participant.key, Participant.entrant_id, Participant.logins, *sent)
        .outerjoin(Submission)
        .where(Participant.run_id == run.id)
    )
    return {
        login: _Participation(key, entrant_id, logins, Version(version_id, number, digest) if at else None, at, missed)
        for key, entrant_id, logins, at, missed, version_id, number, digest in session.execute(field).all()
        for login in logins
    }


def _graded(session: Session, competition: Competition) -> Mapping[int, Version]:
    """By entrant."""
    graded = select_graded(session, competition).with_only_columns(Submission.entrant_id, *_VERSION)
    return {row.entrant_id: Version(row.id, row.version, row.digest) for row in session.execute(graded).all()}


def _results(session: Session, run: Run) -> Mapping[str, Result]:
    """They never change, so a step that is rehearsed needn't work them out twice."""
    known: dict[int, Mapping[str, Result]] = session.info.setdefault("results", {})
    if run.id not in known:
        known[run.id] = results_in(session, run)
    return known[run.id]


@dataclass(frozen=True)
class Facts:
    run: GradedRun | None
    rubric: Rubric | None
    students: list[Student]
    """Those who aren't withdrawn, and those who played in the run before they were."""
    marks: Marks

    @classmethod
    def read(cls, session: Session, competition: Competition, run: Run | None = None) -> "Facts":
        """For the graded run, unless another is given."""
        run = run or graded_run(session, competition.id)
        enrolled = select(
            Person.id, Person.login, Person.real_name, Person.withdrawn, Membership.entrant_id, Membership.extension
        ).join(Membership)
        enrolled = enrolled.where(Membership.competition_id == competition.id, ~Person.being_removed)
        people = {each.login: each for each in session.execute(enrolled.order_by(Person.folded_login)).all()}
        played, graded = _participations(session, run), _graded(session, competition)
        teams, extensions = defaultdict(list), defaultdict(list)
        for login in people:
            extensions[people[login].entrant_id].append(people[login].extension)
            if login not in played and not people[login].withdrawn:
                teams[people[login].entrant_id].append(login)

        def student(login: str) -> Student:
            person, participant = people[login], played.get(login)
            team = [each for each in participant.logins if each in people] if participant else teams[person.entrant_id]
            entrant_id = (participant and participant.entrant_id) or person.entrant_id
            late = Lateness()
            if participant and participant.sent and participant.missed_deadline:
                # A teammate's extension counts though they have since moved, or were withdrawn before the run.
                window = Window.of(competition, [*extensions[entrant_id], *(people[each].extension for each in team)])
                late = Lateness.of(participant.sent, participant.missed_deadline, window, competition.timezone)
            return Student(person.id, login, person.real_name, team, graded.get(entrant_id), late)

        students = [student(login) for login in people if login in played or not people[login].withdrawn]
        read = None
        if run:
            results, original = _results(session, run), original_run(session, run)
            read = GradedRun(
                run.id,
                final=run.final or original.final,
                results={login: results[participant.key] for login, participant in played.items()},
                versions={login: participant.version for login, participant in played.items() if participant.version},
                left_out=frozenset(login for key in original.left_out for login in teams.get(key, ())),
            )
        return cls(read, rubric_of(competition), students, _marks(session, competition))

    @cached_property
    def by_login(self) -> Mapping[str, Student]:
        return {each.login: each for each in self.students}

    def draft(self) -> Sheet:
        return draft(self.run, self.rubric, self.students, self.marks)
