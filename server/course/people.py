"""Students, teams and staff."""

import re
import secrets

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from agent_sdk.core.errors import UsageError, suggestion
from agent_sdk.core.text import one_line, printable, show
from server.course.errors import NotFound, Refusal
from server.course.tokens import ADMIN, Caller, issue_token
from server.store.models import Entrant, Person
from server.wire.people import Issued, NewPerson, PersonChange, PersonInfo

_LOGIN = re.compile(r"\w[\w.+'@-]{0,127}")


def check_login(login: str) -> str:
    if not _LOGIN.fullmatch(login):
        raise UsageError(f"{show(login)} is not a login: use up to 128 letters, digits and . _ - + ' @, with no spaces")
    if login.casefold() == ADMIN:
        raise UsageError(f"the login {ADMIN} is kept for the server's own staff token")
    return login


def find_person(session: Session, login: str) -> Person | None:
    return session.scalar(select(Person).where(Person.folded_login == printable(login).casefold()))


def get_person(session: Session, login: str) -> Person:
    person = find_person(session, login)
    if person is None:
        logins = session.scalars(select(Person.login))
        raise NotFound(f"nobody has the login {show(login)}{suggestion(login, logins)}")
    return person


def _entrant_for(session: Session, team: str | None, *, bot: bool = False) -> Entrant:
    team = one_line(team or "", 100) or None
    if team:
        for entrant in session.scalars(select(Entrant).where(Entrant.team.is_not(None))):
            if str(entrant.team).casefold() == team.casefold():
                return entrant
    return Entrant(key=secrets.token_hex(6), team=team, bot=bot)


def add_person(session: Session, caller: Caller, new: NewPerson) -> Issued:
    login = check_login(new.login.strip())
    if find_person(session, login):
        raise Refusal(f"{login} already exists; `arena admin token reset {login}` makes a new token")
    entrant = None if new.staff else _entrant_for(session, new.team, bot=new.bot)
    person = Person(
        login=login,
        folded_login=login.casefold(),
        real_name=one_line(new.real_name, 200),
        staff=new.staff,
        entrant=entrant,
    )
    session.add(person)
    caller.log(session, f"added {'staff' if new.staff else 'entrant'} {login}")
    return Issued(login=login, token=issue_token(person), team=entrant.team if entrant else None)


def person_info(person: Person) -> PersonInfo:
    entrant = person.entrant
    return PersonInfo(
        login=person.login,
        real_name=person.real_name,
        staff=person.staff,
        id=entrant.key if entrant else None,
        team=entrant.team if entrant else None,
        withdrawn=bool(entrant and entrant.withdrawn),
        has_token=person.token_hash is not None,
    )


def list_people(session: Session) -> list[PersonInfo]:
    people = session.scalars(select(Person).options(selectinload(Person.entrant)).order_by(Person.id))
    return [person_info(person) for person in people]


def reset_token(session: Session, caller: Caller, login: str) -> Issued:
    person = get_person(session, login)
    caller.log(session, f"reset the token of {person.login}")
    return Issued(login=person.login, token=issue_token(person), team=person_info(person).team)


def revoke_token(session: Session, caller: Caller, login: str) -> PersonInfo:
    person = get_person(session, login)
    person.token_hash = None
    caller.log(session, f"revoked the token of {person.login}")
    return person_info(person)


def entrant_of(session: Session, login: str) -> Entrant:
    person = get_person(session, login)
    if person.entrant is None:
        raise Refusal(f"{person.login} is staff, not an entrant")
    return person.entrant


def entrant_meant(session: Session, caller: Caller, login: str | None) -> int:
    """The id of the caller's own entrant. Only staff may name another."""
    if login is None:
        return caller.as_entrant()
    caller.as_staff()
    return entrant_of(session, login).id


def change_person(session: Session, caller: Caller, login: str, change: PersonChange) -> PersonInfo:
    person, entrant = get_person(session, login), entrant_of(session, login)
    if "team" in change.model_fields_set and (change.team or entrant.team):
        entrant = person.entrant = _entrant_for(session, change.team)
        caller.log(session, f"moved {person.login} to {f'the team {entrant.team}' if entrant.team else 'no team'}")
    if change.withdrawn is not None:
        entrant.withdrawn = change.withdrawn
        caller.log(session, f"{'withdrew' if change.withdrawn else 'reinstated'} the entrant of {person.login}")
    return person_info(person)
