"""Reading from the database the facts that the draft follows from."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from server.course.calendar.deadlines import Lateness
from server.course.uploads.versions import graded_versions
from server.grades.draft import GivenMark, GradedRun, Marks, Sheet, Student, Version, draft
from server.results.baselines import results_in
from server.store.models import Competition, Mark, Membership, Person, Place, Run, Submission
from server.store.queries import graded_run, original_run
from server.wire.rubric import Rubric
from server.wire.windows import Window


def rubric_of(competition: Competition) -> Rubric | None:
    return Rubric.model_validate(competition.rubric) if competition.rubric else None


def _version(submission: Submission | None) -> Version | None:
    return Version(submission.id, submission.version, submission.digest) if submission else None


def _marks(session: Session, competition: Competition) -> Marks:
    marks: defaultdict[str, dict[str, GivenMark]] = defaultdict(dict)
    given = select(Person.login, Mark.part, Mark.points, Mark.comment).join(Person)
    for login, part, points, comment in session.execute(given.where(Mark.competition_id == competition.id)):
        marks[login][part] = GivenMark(points, comment)
    return marks


def _placed(session: Session, run: Run | None) -> Mapping[str, tuple[Place, Submission | None]]:
    """By login: the place that they played in, whatever their team is today, and its version."""
    field = select(Place, Submission).outerjoin(Submission).where(Place.run_id == (run.id if run else None))
    return {login: (place, sent) for place, sent in session.execute(field) for login in place.logins}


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
        people = {each.login: each for each in session.execute(enrolled.order_by(Person.folded_login))}
        placed, graded = _placed(session, run), graded_versions(session, competition)
        teams = defaultdict(list)
        for login in people:
            if login not in placed and not people[login].withdrawn:
                teams[people[login].entrant_id].append(login)

        def student(login: str) -> Student:
            person, (place, sent) = people[login], placed.get(login, (None, None))
            team = [each for each in place.logins if each in people] if place else teams[person.entrant_id]
            window = Window.of(competition, (people[each].extension for each in team))
            late = sent and Lateness.of(sent.submitted_at, sent.missed_deadline, window, competition.timezone)
            version = _version(graded.get((place and place.entrant_id) or person.entrant_id))
            return Student(person.id, login, person.real_name, team, version, late or Lateness())

        students = [student(login) for login in people if login in placed or not people[login].withdrawn]
        read = None
        if run:
            results, original = results_in(session, run), original_run(session, run)
            read = GradedRun(
                run.id,
                final=run.final or original.final,
                results={login: results[place.key] for login, (place, _) in placed.items()},
                versions={login: version for login, (_, sent) in placed.items() if (version := _version(sent))},
                left_out=frozenset(login for key in original.left_out for login in teams.get(key, ())),
            )
        return cls(read, rubric_of(competition), students, _marks(session, competition))

    def draft(self) -> Sheet:
        return draft(self.run, self.rubric, self.students, self.marks)
