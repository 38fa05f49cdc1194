"""Students, teams and staff."""

import re

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import one_line, show
from server.course.competitions import get_competition
from server.course.errors import Refusal
from server.course.invitations import address_of
from server.course.teams import Mover, default_entrant, find_person, get_person, named_entrant, new_entrant
from server.course.tokens import ADMIN, Caller, cancel_links, issue_token
from server.store.models import Entrant, Membership, Person
from server.wire.people import Issued, NewPerson, PersonChange, PersonChanged, PersonInfo

_LOGIN = re.compile(r"\w[\w.+'@-]{0,127}")


def check_login(login: str) -> str:
    if not _LOGIN.fullmatch(login):
        raise UsageError(f"{show(login)} is not a login: use up to 128 letters, digits and . _ - + ' @, with no spaces")
    if login.casefold() == ADMIN:
        raise UsageError(f"the login {ADMIN} is kept for the server's own staff token")
    return login


def add_person(session: Session, caller: Caller, new: NewPerson) -> Issued:
    """`new.team` becomes their default."""
    login = check_login(new.login.strip())
    if find_person(session, login):
        raise Refusal(f"{login} already exists; `arena admin token reset {login}` makes a new token")
    team = Mover(session, caller, None).team(new.team) if new.team and not new.staff else None
    return _issued(enrol(session, caller, new, team))


def _issued(person: Person) -> Issued:
    """With a new token."""
    team = person.entrant.team if person.entrant else None
    return Issued(
        login=person.login, token=issue_token(person), team=team, name=person.real_name, email=address_of(person)
    )


def enrol(session: Session, caller: Caller, new: NewPerson, team: Entrant | None) -> Person:
    """Add someone whose login is known to be valid and free. They have no token yet."""
    login = new.login.strip()
    solo = None if new.staff or team else new_entrant(bot=new.bot)
    entrant = team or solo
    person = Person(
        login=login,
        folded_login=login.casefold(),
        real_name=one_line(new.real_name, 200),
        staff=new.staff,
        email=one_line(new.email, 254),
        section=one_line(new.section, 200),
        entrant=entrant,
        solo=solo,
        memberships=[],
    )
    session.add(person)
    caller.log(session, f"added {'staff' if new.staff else 'entrant'} {login}")
    return person


def person_info(person: Person) -> PersonInfo:
    entrant = person.entrant
    return PersonInfo(
        login=person.login,
        real_name=person.real_name,
        staff=person.staff,
        id=entrant.key if entrant else None,
        team=entrant.team if entrant else None,
        withdrawn=person.withdrawn or bool(entrant and entrant.withdrawn),
        email=person.email,
        section=person.section,
        teams={each.competition.name: each.entrant.team for each in person.memberships},
        has_token=person.token_hash is not None,
    )


def list_people(session: Session) -> list[PersonInfo]:
    people = session.scalars(
        select(Person).options(selectinload(Person.entrant), selectinload(Person.memberships)).order_by(Person.id)
    )
    return [person_info(person) for person in people]


def reset_token(session: Session, caller: Caller, login: str) -> Issued:
    person = get_person(session, login)
    cancel_links(session, person)
    caller.log(session, f"reset the token of {person.login}")
    return _issued(person)


def revoke_token(session: Session, caller: Caller, login: str, *, other_way_in: bool) -> PersonInfo:
    """`other_way_in` is whether the server has a staff token of its own, in ARENA_ADMIN_TOKEN."""
    person = get_person(session, login)
    # Locked, so that two members of staff can't revoke each other at once.
    holders = select(Person.id).where(Person.staff, Person.token_hash.is_not(None)).order_by(Person.id)
    if session.scalars(holders.with_for_update()).all() == [person.id] and not other_way_in:
        raise Refusal(
            f"{person.login} has the last staff token, and without one nobody could run the course; "
            f"add other staff first, or make a new token with `arena admin token reset {person.login}`"
        )
    person.token_hash = None
    cancel_links(session, person)
    caller.log(session, f"revoked the token of {person.login}")
    return person_info(person)


def entrant_meant(session: Session, caller: Caller, competition: str, login: str | None) -> int:
    """The id of the caller's own entrant in a competition. Only staff may name another."""
    if login is None:
        return caller.within(competition).as_entrant()
    caller.as_staff()
    return named_entrant(session, get_competition(session, competition).id, login).id


def _entrants_of(person: Person) -> set[Entrant]:
    return {default_entrant(person), *(each.entrant for each in person.memberships)}


def teammates(session: Session, person: Person) -> list[str]:
    """The logins of all who share an entrant with them, in any competition."""
    ids = [entrant.id for entrant in _entrants_of(person)]
    shares = Person.entrant_id.in_(ids) | Person.memberships.any(Membership.entrant_id.in_(ids))
    return list(session.scalars(select(Person.login).where(shares, Person.id != person.id).order_by(Person.id)))


def _set_withdrawn(session: Session, caller: Caller, person: Person, withdrawn: bool, alone: bool) -> list[str]:
    """Returns the teammates whom it affects."""
    verb, entrants = "withdrew" if withdrawn else "reinstated", _entrants_of(person)
    if (alone and withdrawn) or (person.withdrawn and not withdrawn):
        person.withdrawn = withdrawn
        caller.log(session, f"{verb} {person.login} alone")
        return []
    affected = teammates(session, person) if any(each.withdrawn != withdrawn for each in entrants) else []
    if alone and affected:
        raise Refusal(f"the whole team of {person.login} is withdrawn; reinstate it, and withdraw the others alone")
    for entrant in entrants:
        entrant.withdrawn = withdrawn
    caller.log(session, f"{verb} the entrant of {person.login}" + (f", with {', '.join(affected)}" if affected else ""))
    return affected


def change_person(session: Session, caller: Caller, login: str, change: PersonChange) -> PersonChanged:
    person, notes, affected = get_person(session, login), [], []
    default_entrant(person)
    if "team" in change.model_fields_set:
        competition = None if change.competition is None else get_competition(session, change.competition, lock=True)
        notes = Mover(session, caller, competition).move(person, change.team)
        session.flush()
    if change.withdrawn is not None:
        affected = _set_withdrawn(session, caller, person, change.withdrawn, change.alone)
    return PersonChanged(**dict(person_info(person)), affected=affected, notes=notes)
