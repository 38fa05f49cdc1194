"""Erasing a person. Anonymous rows stay in the standings, so that everyone else's stand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from agent_sdk.core.text import count
from server.course.auth.oidc_accounts import unlink
from server.course.auth.tokens import Caller, cancel_links, sign_out
from server.course.deletion.mentions import LogMentions, TeamMentions
from server.course.deletion.removal import RemovalStep, counted
from server.course.deletion.traces import (
    EntrantIds,
    clean_entrants,
    clean_games,
    clean_grades,
    entrants_of,
    team_mentions,
)
from server.course.errors import Refusal
from server.course.jobs import Attempt, queue_job
from server.course.steps import lock_course
from server.course.teams import find_person, get_student, teammates
from server.course.uploads.archives import digests_of, drop_unused_archives
from server.store.models import (
    ACTIVE,
    Entrant,
    Job,
    LmsAccount,
    Membership,
    Participant,
    Person,
    Practice,
    RosterTeam,
    Run,
    StaffAction,
    Submission,
)
from server.wire.steps import Effect, Preview
from server.wire.upkeep import Removal


def _log_without(session: Session, person: Person) -> list[tuple[StaffAction, str]]:
    """The lines of the staff log that mention them, each with its new text."""
    mentions = LogMentions(person, session.scalars(select(Person).where(Person.id != person.id)))
    lines = session.scalars(select(StaffAction)).all()
    return [(line, text) for line in lines if (text := mentions.blank(line.action)) != line.action]


def _blank_teams_in_log(session: Session, person: Person, entrants: EntrantIds) -> None:
    """Take their teams' names out of the staff log, since a team may be named after them."""
    mentions = TeamMentions(person, teammates(session, person))
    names = {*session.scalars(select(Entrant.team).where(Entrant.id.in_(entrants.own + entrants.shared)))}
    names.add(person.team)
    for name in filter(None, names):
        if (new := mentions.blank(name)) != name:
            named = re.compile(rf"(?<=team ){re.escape(name)}(?!\w)")
            for line in session.scalars(select(StaffAction).where(StaffAction.action.contains(name, autoescape=True))):
                line.action = new.join(named.split(line.action))


def _teammates_touched(session: Session, person: Person) -> Iterator[Effect]:
    for each in person.memberships:
        if each.entrant.team:
            team = session.scalars(
                select(Person).join(Membership).where(Membership.entrant_id == each.entrant_id).order_by(Person.id)
            )
            if logins := [other.login for other in team if other is not person]:
                how = f"their team keeps its code and grades, and goes on without {person.login}"
                how += ", whose extension passes to them" if each.extension else ""
                yield Effect(logins=logins, competition=each.competition.name, how=how)


@dataclass(frozen=True)
class ErasePerson(RemovalStep):
    login: str

    def _person(self, session: Session) -> Person:
        found = find_person(session, self.login)
        return found if found and found.being_removed else get_student(session, self.login)

    def listed(self, session: Session) -> Removal:
        person = self._person(session)
        entrants = entrants_of(session, person)
        runs = counted(session, "run", Participant.entrant_id.in_(entrants.own))
        shared = session.scalars(select(Entrant).where(Entrant.id.in_(entrants.shared)).order_by(Entrant.id))
        return Removal(
            goes=[
                f"the login {person.login}, with its name, email, tokens and any link to a campus or LMS account",
                f"{counted(session, 'version', Submission.entrant_id.in_(entrants.own))} of their code",
                counted(session, "practice", Practice.entrant_id.in_(entrants.own + entrants.shared)),
                f"their agents' names, faults and output in {runs}, and their rows in every export",
                "their marks and released grades, and each mention of them in comments to their teammates",
                f"each mention of them in {count(len(_log_without(session, person)), 'line')} of the staff log",
                *(["each mention of them in their teams' names, faults and output"] if entrants.shared else []),
            ],
            stays=[
                "their scores, as anonymous rows, so that others' standings stand",
                *(
                    f"the code and results of the team {name}, which others share"
                    for name in dict.fromkeys(each.team or each.key for each in shared)
                ),
                "backups, exports and downloads that were made earlier, and grades that were sent to an LMS",
            ],
        )

    def preview(self, session: Session) -> Preview:
        person = self._person(session)
        if person.being_removed:
            return Preview(action=f"Go on erasing {person.login}")
        entrants = entrants_of(session, person)
        theirs = Participant.entrant_id.in_(entrants.own + entrants.shared)
        if run := session.scalar(select(Run.id).join(Participant).where(Run.status.in_(ACTIVE), theirs).limit(1)):
            raise Refusal(f"{person.login} is playing in run {run}; wait for it to end, or cancel it")
        loss = Effect(logins=[person.login], how="their own code and all their grades go", harms=True)
        return self._preview(session, f"Erase {person.login}", [loss, *_teammates_touched(session, person)])

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Removal:
        person, removal = self._person(session), self.listed(session)
        jobs = session.scalars(select(Job).where(Job.kind == "erase").order_by(Job.id.desc())).all()
        job = next((each for each in jobs if each.details["person"] == person.id), None)
        if job is None or job.status == "failed":
            details = job.details if job else _take_out_of_play(session, person)
            job = queue_job(session, caller, "erase", "erase a person", **details)
        removal.job = job.id
        return removal


def _pass_on_extensions(session: Session, person: Person) -> None:
    """So that erasing someone neither shortens their teammates' window nor makes their work late."""
    for own in person.memberships:
        if own.extension:
            played = select(Participant.logins).join(Run).where(Run.competition_id == own.competition_id, Run.graded)
            graded_with: list[str] = next((logins for logins in session.scalars(played) if person.login in logins), [])
            shares = (Membership.entrant_id == own.entrant_id) | Person.login.in_(graded_with)
            team = select(Membership).join(Person).where(Membership.competition_id == own.competition_id, shares)
            for each in session.scalars(team):
                each.extension = max(own.extension, each.extension or own.extension)


def _take_out_of_play(session: Session, person: Person) -> dict[str, object]:
    """Returns what the job needs, which the tables no longer tell afterwards."""
    entrants = entrants_of(session, person)
    digests = digests_of(session, entrants.own + entrants.shared)
    person.being_removed, person.withdrawn, person.token_hash = True, True, None
    unlink(session, person)
    sign_out(session, person)
    cancel_links(session, person)
    _pass_on_extensions(session, person)
    clean_grades(session, person, entrants)
    _blank_teams_in_log(session, person, entrants)
    clean_entrants(session, person, entrants)
    return {"person": person.id, "own": entrants.own, "shared": entrants.shared, "digests": digests}


def _remove_traces(session: Session, person: Person, entrants: EntrantIds) -> None:
    clean_entrants(session, person, entrants)  # again, for a run that began as the step was taken
    drop_unused_archives(session)
    for line, text in _log_without(session, person):
        line.action = text
    session.execute(update(Submission).where(Submission.sender_id == person.id).values(sender_id=None))
    session.execute(update(Entrant).where(Entrant.owner_id == person.id).values(owner_id=None))
    session.execute(delete(Membership).where(Membership.person_id == person.id))
    cancel_links(session, person)
    # A learner who waits to be matched may be them. The others come back with their next launch.
    session.execute(delete(LmsAccount).where(LmsAccount.person_id.is_(None)))
    session.delete(person)
    session.flush()
    session.execute(delete(RosterTeam).where(~exists().where(Person.roster_team_id == RosterTeam.id)))


def erase_rows(attempt: Attempt) -> None:
    """The person's row goes last, since until then it is what tells the job which names to look for."""
    details = attempt.job.details
    entrants = EntrantIds(details["own"], details["shared"])
    with attempt.database.read() as session:
        if (person := session.get(Person, details["person"])) is None:
            return
        mentions = team_mentions(session, person, entrants)
        participants = session.scalars(
            select(Participant).where(Participant.entrant_id.in_(entrants.own + entrants.shared))
        ).all()
    for participant in participants:
        with attempt.write(routine=True) as session:  # a run at a time, so that nobody waits long
            clean_games(session, participant, mentions.get(participant.entrant_id or 0))
    with attempt.write() as session:
        lock_course(attempt.database, session)
        _remove_traces(session, session.get_one(Person, details["person"]), entrants)
