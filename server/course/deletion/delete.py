"""Deleting a competition, which frees its name."""

from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from server.course.auth.tokens import Caller
from server.course.competitions import get_competition
from server.course.deletion.removal import RemovalStep, counted
from server.course.errors import Refusal
from server.course.jobs import Attempt, queue_job, unfinished_jobs
from server.course.steps import lock_course
from server.course.uploads.archives import digests_of, drop_unused_archives
from server.store.models import (
    ACTIVE,
    Base,
    Competition,
    Entrant,
    Mark,
    Membership,
    Participant,
    Person,
    ReleasedRow,
    Run,
    Submission,
)
from server.store.queries import finished_in
from server.wire.steps import Effect, Preview, by_command
from server.wire.upkeep import Removal


def _losers(session: Session, competition: Competition) -> list[Effect]:
    graded = set[str]().union(*session.scalars(select(Participant.logins).join(Run).where(finished_in(competition.id))))
    with_code = select(Submission.entrant_id).where(Submission.competition_id == competition.id)
    member = Person.memberships.any(Membership.entrant_id.in_(with_code))
    owner = Person.id.in_(select(Entrant.owner_id).where(Entrant.id.in_(with_code)))
    coders = set(session.scalars(select(Person.login).where(member | owner)))
    here = select(Membership.entrant_id).where(Membership.competition_id == competition.id)
    extended = Person.memberships.any(Membership.entrant_id.in_(here.where(Membership.extension.is_not(None))))
    losses = {
        "their code and results go": coders & graded,
        "their code goes": coders - graded,
        "their results go": graded - coders,
        "their extension goes": set(session.scalars(select(Person.login).where(extended))),
    }
    return [
        Effect(logins=sorted(logins), competition=competition.name, how=how, harms=True)
        for how, logins in losses.items()
        if logins
    ]


@dataclass(frozen=True)
class DeleteCompetition(RemovalStep):
    name: str

    def bears_on(self) -> list[str]:
        return [self.name]

    def _competition(self, session: Session) -> Competition:
        return get_competition(session, self.name, even_if_going=True)

    def listed(self, session: Session) -> Removal:
        competition = self._competition(session)
        finished = finished_in(competition.id)
        runs, finals = counted(session, "finished run", finished), counted(session, "final", finished & Run.final)
        return Removal(
            goes=[
                f"the competition {competition.name}, with its settings, teams, extensions, baselines and practices",
                f"{runs} ({finals}), with all games and grades",
                f"its rubric, {counted(session, 'mark', Mark.competition_id == competition.id)} and "
                + counted(session, "released grade", ReleasedRow.competition_id == competition.id),
                f"{counted(session, 'version', Submission.competition_id == competition.id)} of code",
            ],
            stays=[
                "all people, their tokens and the roster's teams",
                "the staff log",
                "backups, exports and downloads that were made earlier",
            ],
        )

    def preview(self, session: Session) -> Preview:
        competition = self._competition(session)
        if competition.being_removed:  # with no counts, which change while the job goes on
            return Preview(action=f"Go on deleting {self.name}")
        if run := session.scalar(select(Run.id).where(Run.competition_id == competition.id, Run.status.in_(ACTIVE))):
            advice = f"cancel it first{by_command(f'admin cancel {self.name}')}"
            raise Refusal(f"run {run} of {self.name} is going on or waiting; {advice}")
        return self._preview(session, f"Delete {self.name}", _losers(session, competition))

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Removal:
        competition, removal = self._competition(session), self.listed(session)
        competition.being_removed, competition.closed, competition.next_slot = True, True, None
        going = (job for job in unfinished_jobs(session, "delete") if job.details["competition"] == competition.id)
        digests = digests_of(
            session, list(session.scalars(select(Entrant.id).where(Entrant.competition_id == competition.id)))
        )
        job = next(going, None) or queue_job(
            session,
            caller,
            "delete",
            f"delete the competition {self.name}",
            competition=competition.id,
            digests=digests,
        )
        removal.job = job.id
        return removal


def _delete_with_rows(session: Session, parent: type[Run | Competition], key: int) -> None:
    """Delete from every table that refers to it, so that a table added later can't be forgotten here."""
    for table in reversed(Base.metadata.sorted_tables):
        for reference in table.foreign_keys:
            if reference.column.table is parent.__table__:
                session.execute(delete(table).where(reference.parent == key))
    session.execute(delete(parent).where(parent.id == key))


def delete_rows(attempt: Attempt) -> None:
    key = attempt.job.details["competition"]
    with attempt.database.read() as session:
        runs = session.scalars(select(Run.id).where(Run.competition_id == key)).all()
    for run_id in runs:
        with attempt.write(routine=True) as session:  # a run at a time, so that nobody waits long
            _delete_with_rows(session, Run, run_id)
    with attempt.write() as session:
        lock_course(attempt.database, session)
        _delete_with_rows(session, Competition, key)
        drop_unused_archives(session)
