"""Tokens, and who a request comes from."""

import hashlib
import re
import secrets
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session, joinedload

from server.course.errors import Forbidden, Unauthenticated
from server.store.models import Invitation, Person, StaffAction

ADMIN = "admin"


def hash_token(token: str) -> str:
    # A token has 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def issue_token(person: Person) -> str:
    """Give the person a new token in place of any other. This is the only time that it is known."""
    token = f"arena_{secrets.token_hex(24)}"
    person.token_hash, person.token_used = hash_token(token), False
    return token


def mark_used(session: Session, token: str) -> None:
    session.execute(update(Person).where(Person.token_hash == hash_token(token)).values(token_used=True))


def cancel_links(session: Session, person: Person) -> None:
    session.execute(delete(Invitation).where(Invitation.person_id == person.id))


def looks_issued(token: str) -> bool:
    return re.fullmatch("arena_[0-9a-f]{48}", token) is not None


class Placed(NamedTuple):
    """A caller's entrant in one competition."""

    competition: str
    entrant_id: int
    key: str
    withdrawn: bool


@dataclass(frozen=True)
class Caller:
    login: str
    staff: bool
    entrant_id: int | None = None
    key: str | None = None
    """The entrant's id in the standings."""
    withdrawn: bool = False
    memberships: tuple[Placed, ...] = ()
    first_use: bool = False
    """A student's token that is not yet marked as used."""

    def within(self, competition: str) -> "Caller":
        """The same caller, with the entrant that they have in this competition."""
        for each in self.memberships:
            if each.competition == competition:
                return replace(self, entrant_id=each.entrant_id, key=each.key, withdrawn=each.withdrawn)
        return self

    def as_staff(self) -> "Caller":
        if not self.staff:
            raise Forbidden("this needs a staff token")
        return self

    def as_entrant(self) -> int:
        """The id of the entrant for which the caller may act."""
        if self.entrant_id is None:
            raise Forbidden("this needs an entrant's token; staff make one with `arena admin entrant add LOGIN`")
        if self.withdrawn:
            raise Forbidden("this entrant has been withdrawn; ask the course's staff")
        return self.entrant_id

    def log(self, session: Session, action: str) -> None:
        """Put a staff action on record, in the transaction that carries it out."""
        session.add(StaffAction(login=self.login, action=action))


def authenticate(session: Session, token: str | None, admin_token: str | None) -> Caller:
    if not token:
        raise Unauthenticated("this needs a token; run `arena login URL`, or send `Authorization: Bearer TOKEN`")
    digest = hash_token(token)
    if admin_token and secrets.compare_digest(digest, hash_token(admin_token)):
        return Caller(ADMIN, staff=True)
    person = session.scalar(select(Person).options(joinedload(Person.entrant)).where(Person.token_hash == digest))
    if person is None:
        raise Unauthenticated("the token is unknown, or was reset or revoked; ask the course's staff for a new one")
    if (entrant := person.entrant) is None:
        return Caller(person.login, person.staff)
    memberships = tuple(
        Placed(each.competition.name, each.entrant_id, each.entrant.key, person.withdrawn or each.entrant.withdrawn)
        for each in person.memberships
    )
    return Caller(
        person.login,
        person.staff,
        entrant.id,
        entrant.key,
        person.withdrawn or entrant.withdrawn,
        memberships,
        not person.token_used,
    )


def first_admin_token(session: Session) -> str | None:
    """A staff token for a server that has none yet."""
    if session.scalar(select(Person.id).where(Person.staff, Person.token_hash.is_not(None)).limit(1)):
        return None
    admin = session.scalar(select(Person).where(Person.folded_login == ADMIN))
    admin = admin or Person(login=ADMIN, folded_login=ADMIN, staff=True)
    session.add(admin)
    return issue_token(admin)
