"""Which person on the roster a campus account belongs to."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.text import one_line
from server.course.auth.invitations import address_of
from server.course.auth.tokens import ADMIN, Caller, sign_out
from server.course.errors import Forbidden, Refusal
from server.course.people import person_info
from server.course.steps import GradeNeutralStep
from server.course.teams import get_person
from server.store.models import Person
from server.wire.people import PersonInfo
from server.wire.steps import Effect, Preview

_ASK = "ask the course's staff"


@dataclass(frozen=True)
class CampusAccount:
    issuer: str
    subject: str
    name: str | None
    """Its email address, or the claim that the operator chose."""
    trusted: bool
    """Whether the provider vouches for the name."""


def _named(session: Session, account: CampusAccount) -> Person:
    if not account.name:
        raise Forbidden(f"the campus sign-in didn't say which address is yours; {_ASK}")
    came = f"you came as {one_line(account.name, 254)}"
    if not account.trusted:
        raise Forbidden(f"{came}, but the campus sign-in hasn't verified that address; {_ASK}")
    # Not casefold, which takes letters such as the Kelvin sign for plain ones, and so one address for another.
    name = account.name.encode().lower()
    people = session.scalars(select(Person).where(~Person.bot, Person.folded_login != ADMIN))
    found = [each for each in people if name in (each.login.encode().lower(), address_of(each).encode().lower())]
    if len(found) != 1:
        raise Forbidden(f"{came}, and {'several people' if found else 'nobody'} on the roster has that address; {_ASK}")
    if found[0].campus_issuer == account.issuer:
        raise Forbidden(f"{came}, but another campus account has already signed in with that address; {_ASK}")
    return found[0]


def person_of(session: Session, account: CampusAccount) -> Person:
    """The first sign-in goes by the name, and links the account. Later ones go by the link."""
    linked = select(Person).where(Person.campus_issuer == account.issuer, Person.campus_subject == account.subject)
    person = session.scalar(linked) or _named(session, account)
    if person.withdrawn or person.token_hash is None:
        why = "you have been withdrawn" if person.withdrawn else "your access was revoked"
        raise Forbidden(f"you came as {one_line(account.name or person.login, 254)}, but {why}; {_ASK}")
    person.campus_issuer, person.campus_subject = account.issuer, account.subject
    return person


def unlink(session: Session, person: Person) -> None:
    """The account may have been someone else's, so all that it could have signed in is signed out."""
    if person.campus_subject is not None:
        person.campus_issuer = person.campus_subject = None
        sign_out(session, person)


@dataclass(frozen=True)
class Unlink(GradeNeutralStep[PersonInfo]):
    login: str

    def preview(self, session: Session) -> Preview:
        person = get_person(session, self.login)
        if person.campus_subject is None:
            raise Refusal(f"{person.login} is linked to no campus account")
        return Preview(
            action=f"Unlink the campus account of {person.login}",
            touched=[Effect(logins=[person.login], how="their browsers and computers are signed out")],
            notes=[f"The next campus account to come as {address_of(person) or person.login} is linked in its place."],
        )

    def apply(self, session: Session, caller: Caller, preview: Preview) -> PersonInfo:
        unlink(session, person := get_person(session, self.login))
        caller.log(session, f"unlinked the campus account of {person.login}")
        return person_info(person)
