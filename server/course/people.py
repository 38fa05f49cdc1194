"""Checking a login, and describing people."""

import re

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import show
from server.course.auth.invitations import address_of
from server.course.auth.tokens import ADMIN, issue_token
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
    return Issued(
        login=person.login, token=issue_token(person), team=person.team, name=person.real_name, email=address_of(person)
    )


def person_info(person: Person) -> PersonInfo:
    entrants = {each.competition.name: each.entrant for each in person.memberships}
    return PersonInfo(
        login=person.login,
        real_name=person.real_name,
        staff=person.staff,
        role=person.role,
        id=person.usual_key,
        team=person.team,
        withdrawn=person.withdrawn,
        email=person.email,
        section=person.section,
        teams={name: entrant.team for name, entrant in entrants.items() if entrant.team != person.team},
        ids={name: entrant.key for name, entrant in entrants.items()},
        has_token=person.token_hash is not None,
        campus=person.campus_subject is not None,
    )


def list_people(session: Session) -> list[PersonInfo]:
    people = session.scalars(select(Person).options(selectinload(Person.memberships)).order_by(Person.id))
    return [person_info(person) for person in people]
