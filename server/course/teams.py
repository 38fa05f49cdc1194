"""Who plays as which entrant. Every student has one membership in each competition, and nothing else decides it."""

import secrets
from collections import defaultdict

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import suggestion
from agent_sdk.core.text import printable, show
from server.course.auth.tokens import Caller
from server.course.errors import NotFound, Refusal
from server.store.models import Competition, Entrant, Membership, Participant, Person, Run, Submission
from server.wire.people import Orphan


def new_key() -> str:
    return secrets.token_hex(6)


def find_person(session: Session, login: str) -> Person | None:
    return session.scalar(select(Person).where(Person.folded_login == printable(login).casefold()))


def get_person(session: Session, login: str) -> Person:
    person = find_person(session, login)
    if person is None:
        logins = session.scalars(select(Person.login))
        raise NotFound(f"nobody has the login {show(login)}{suggestion(login, logins)}")
    require_staying(person)
    return person


def require_staying(person: Person) -> None:
    if person.being_removed:
        raise Refusal(f"{person.login} is being erased", code="being-removed")


def get_student(session: Session, login: str) -> Person:
    person = get_person(session, login)
    if person.staff:
        raise Refusal(f"{person.login} is staff, not an entrant")
    return person


def members(session: Session, competition_id: int) -> dict[int, list[Person]]:
    """By entrant, without those who are withdrawn. These are the students' entrants that a run may take."""
    found = defaultdict(list)
    placed = select(Membership.entrant_id, Person).join(Person).where(Membership.competition_id == competition_id)
    for entrant_id, person in session.execute(placed.where(~Person.withdrawn).order_by(Person.id)):
        found[entrant_id].append(person)
    return dict(found)


def in_play(competition_id: int) -> Select[Entrant]:
    """The entrants of `members`, and in a draft the staff's."""
    placed = select(Membership.entrant_id).join(Person).where(Membership.competition_id == competition_id)
    draft = select(Competition.id).where(Competition.id == competition_id, Competition.draft)
    rehearsing = Entrant.staff & Entrant.competition_id.in_(draft)
    return select(Entrant).where(Entrant.id.in_(placed.where(~Person.withdrawn)) | rehearsing).order_by(Entrant.id)


def staff_entrant(session: Session, competition_id: int) -> Entrant | None:
    return session.scalar(select(Entrant).where(Entrant.competition_id == competition_id, Entrant.staff))


def teammates(session: Session, person: Person) -> list[Person]:
    """All who share a team with them, on the roster or in any competition."""
    theirs = select(Membership.entrant_id).where(Membership.person_id == person.id)
    shares = Person.memberships.any(Membership.entrant_id.in_(theirs))
    if person.roster_team_id:
        shares |= Person.roster_team_id == person.roster_team_id
    return list(session.scalars(select(Person).where(shares, Person.id != person.id).order_by(Person.id)))


def named_entrant(session: Session, competition_id: int, name: str) -> Entrant:
    """By a member's login, or by its id, which is all that reaches one with no member left."""
    by_key = select(Entrant).where(Entrant.competition_id == competition_id, Entrant.key == printable(name))
    if find_person(session, name) is None and (found := session.scalar(by_key.where(~Entrant.baseline))):
        return found
    return session.get_one(Membership, (competition_id, get_student(session, name).id)).entrant


def entrant_meant(session: Session, caller: Caller, competition: Competition, login: str | None) -> Entrant:
    """The caller's own entrant as this transaction sees it. Only staff may name another."""
    if login is None:
        if caller.staff and competition.draft and (entrant := staff_entrant(session, competition.id)):
            return entrant
        caller.as_student(session)
        return session.get_one(Membership, (competition.id, caller.person_id)).entrant
    caller.as_staff()
    return named_entrant(session, competition.id, login)


def orphans(session: Session) -> list[Orphan]:
    """Entrants that have submissions, and no member left."""
    sent = (
        select(Entrant, func.count()).join(Submission).group_by(Entrant.id).order_by(Entrant.competition_id, Entrant.id)
    )
    found = []
    for entrant, versions in session.execute(
        sent.where(~Entrant.baseline, ~Entrant.staff, Entrant.id.not_in(select(Membership.entrant_id)))
    ):
        played = (
            select(Participant.logins).join(Run).where(Participant.entrant_id == entrant.id).order_by(Run.id.desc())
        )
        logins = [entrant.owner.login] if entrant.owner else session.scalar(played.limit(1)) or []
        competition = session.get_one(Competition, entrant.competition_id).name
        found.append(
            Orphan(competition=competition, id=entrant.key, team=entrant.team, logins=logins, versions=versions)
        )
    return found
