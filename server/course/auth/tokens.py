"""Tokens, and who a request comes from."""

import hashlib
import re
import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from agent_sdk.core.errors import suggestion
from agent_sdk.core.text import show
from server.course.errors import Forbidden, NotFound
from server.store.models import (
    Competition,
    Entrant,
    Invitation,
    Letter,
    Membership,
    Person,
    SignIn,
    SignInKind,
    StaffAction,
)
from server.wire.people import Role, role_of
from server.wire.steps import by_command

ADMIN = "admin"


def hash_token(token: str) -> str:
    # A token has 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def new_token() -> str:
    return f"arena_{secrets.token_hex(24)}"


def issue_token(person: Person) -> str:
    """Give the person a new token in place of any other. This is the only time that it is known."""
    token = new_token()
    person.token_hash, person.token_used = hash_token(token), False
    return token


def mark_used(session: Session, token: str) -> None:
    session.execute(update(Person).where(Person.token_hash == hash_token(token)).values(token_used=True))


def sign_out(session: Session, person: Person, kinds: Collection[SignInKind] = ("browser", "computer")) -> None:
    session.execute(delete(SignIn).where(SignIn.person_id == person.id, SignIn.kind.in_(kinds)))


def cancel_links(session: Session, person: Person) -> None:
    """Also one that is yet to be mailed."""
    session.execute(delete(Invitation).where(Invitation.person_id == person.id))
    session.execute(delete(Letter).where(Letter.person_id == person.id, Letter.status != "sent"))


def looks_issued(token: str) -> bool:
    return re.fullmatch("arena_[0-9a-f]{48}", token) is not None


class OwnEntrant(NamedTuple):
    """A student's entrant in one competition."""

    entrant_id: int
    key: str


@dataclass(frozen=True)
class Caller:
    """Who sent a request. It may be a second out of date, so a write finds the entrant with `teams.entrant_meant`."""

    login: str
    staff: bool
    person_id: int | None = None
    key: str | None = None
    """A student's id in the standings of a competition that has the roster's teams."""
    withdrawn: bool = False
    entrants: Mapping[str, OwnEntrant] = field(default_factory=dict, compare=False)
    """By the competition's name."""
    first_use: bool = False
    """A student's token that is not yet marked as used."""
    ta: bool = False
    """Staff who are not TAs are instructors."""

    @property
    def role(self) -> Role | None:
        return role_of(staff=self.staff, ta=self.ta)

    def key_in(self, competition: str) -> str | None:
        return self.entrants[competition].key if competition in self.entrants else None

    def as_staff(self) -> "Caller":
        if not self.staff:
            raise Forbidden("this needs a staff token")
        return self

    def as_instructor(self, to: str = "do this") -> "Caller":
        if self.as_staff().ta:
            raise Forbidden(f"your role is TA, and a TA can't {to}; ask an instructor")
        return self

    def as_student(self, session: Session | None = None) -> None:
        """With a session, it goes by what that transaction sees."""
        if self.staff:
            raise Forbidden(f"this needs an entrant's token; staff can add one{by_command('admin entrant add LOGIN')}")
        person = self if session is None else session.get(Person, self.person_id, populate_existing=True)
        if person is None or person.withdrawn:
            raise Forbidden("you have been withdrawn; ask the course's staff")

    def entrant_in(self, competition: str) -> int:
        """The id of the entrant for which a student may act, or as which staff enter a draft."""
        if not self.staff:
            self.as_student()
        elif competition not in self.entrants:
            raise Forbidden(
                f"staff can enter only a draft, and {show(competition)} is not one now, so this needs an entrant's "
                f"token; staff can add one{by_command('admin entrant add LOGIN')}"
            )
        if competition not in self.entrants:
            raise NotFound(f"there is no competition {show(competition)}{suggestion(competition, self.entrants)}")
        return self.entrants[competition].entrant_id

    def log(self, session: Session, action: str) -> None:
        """Put a staff action on record, in the transaction that carries it out."""
        session.add(StaffAction(login=self.login, action=action))


CALENDAR = Caller("(calendar)", staff=True)
"""Who the staff log says did what happens by itself. No login has brackets."""


def _staff_entrants(session: Session) -> dict[str, OwnEntrant]:
    in_drafts = select(Competition.name, Entrant.id, Entrant.key).join(Entrant).where(Competition.draft, Entrant.staff)
    return {name: OwnEntrant(entrant_id, key) for name, entrant_id, key in session.execute(in_drafts)}


def caller_for(session: Session, person: Person | None) -> Caller:
    """With no person, the holder of ARENA_ADMIN_TOKEN."""
    if person is None:
        return Caller(ADMIN, staff=True, entrants=_staff_entrants(session))
    if person.staff:
        return Caller(person.login, True, person.id, entrants=_staff_entrants(session), ta=person.ta)
    placed = (
        select(Competition.name, Entrant.id, Entrant.key)
        .select_from(Membership)
        .join(Competition)
        .join(Membership.entrant)
    )
    rows = session.execute(
        placed.where(Membership.person_id == person.id, ~Competition.being_removed, ~Competition.draft)
    )
    entrants = {name: OwnEntrant(entrant_id, key) for name, entrant_id, key in rows}
    return Caller(person.login, False, person.id, person.usual_key, person.withdrawn, entrants, not person.token_used)


def instructors_with_tokens(session: Session) -> list[Person]:
    return list(session.scalars(select(Person).where(Person.staff, ~Person.ta, Person.token_hash.is_not(None))))


def first_admin_token(session: Session) -> str | None:
    """An instructor's token for a server that has none."""
    if instructors_with_tokens(session):
        return None
    admin = session.scalar(select(Person).where(Person.folded_login == ADMIN))
    admin = admin or Person(login=ADMIN, folded_login=ADMIN, staff=True)
    admin.ta = False
    session.add(admin)
    session.flush()
    sign_out(session, admin)
    return issue_token(admin)
