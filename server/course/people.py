"""Students, teams and staff."""

import re

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import show
from server.course.errors import Refusal
from server.course.invitations import address_of
from server.course.teams import get_person
from server.course.tokens import ADMIN, Caller, cancel_links, issue_token
from server.store.models import Person
from server.wire.people import Issued, PersonInfo

_LOGIN = re.compile(r"\w[\w.+'@-]{0,127}")


def check_login(login: str) -> str:
    if not _LOGIN.fullmatch(login):
        raise UsageError(f"{show(login)} is not a login: use up to 128 letters, digits and . _ - + ' @, with no spaces")
    if login.casefold() == ADMIN:
        raise UsageError(f"the login {ADMIN} is kept for the server's own staff token")
    return login


def issued_to(person: Person) -> Issued:
    """Give them a new token."""
    team = person.roster_team and person.roster_team.name
    return Issued(
        login=person.login, token=issue_token(person), team=team, name=person.real_name, email=address_of(person)
    )


def person_info(person: Person) -> PersonInfo:
    usual = person.roster_team and person.roster_team.name
    entrants = {each.competition.name: each.entrant for each in person.memberships}
    return PersonInfo(
        login=person.login,
        real_name=person.real_name,
        staff=person.staff,
        id=person.usual_key,
        team=usual,
        withdrawn=person.withdrawn,
        email=person.email,
        section=person.section,
        teams={name: entrant.team for name, entrant in entrants.items() if entrant.team != usual},
        ids={name: entrant.key for name, entrant in entrants.items()},
        has_token=person.token_hash is not None,
    )


def list_people(session: Session) -> list[PersonInfo]:
    people = session.scalars(select(Person).options(selectinload(Person.memberships)).order_by(Person.id))
    return [person_info(person) for person in people]


def reset_token(session: Session, caller: Caller, login: str) -> Issued:
    person = get_person(session, login)
    cancel_links(session, person)
    caller.log(session, f"reset the token of {person.login}")
    return issued_to(person)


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
