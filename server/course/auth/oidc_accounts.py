"""Which person on the roster a campus account belongs to."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.text import count, one_line
from server.config import Config
from server.course.auth.invitations import address_of
from server.course.auth.sign_ins import check_admitted
from server.course.auth.tokens import ADMIN, Caller, sign_out
from server.course.errors import Forbidden, Refusal
from server.course.people import person_info
from server.course.roster.regrouping import first_few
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


def for_matching(name: str) -> bytes:
    """Not casefold, which takes letters such as the Kelvin sign for plain ones, and so one person for another."""
    return name.encode().lower()


def _names(person: Person, domain: str | None) -> list[str]:
    """Staff make up their own logins, so `prof` in the campus's domain may well be a stranger."""
    in_domain = [f"{person.login}@{domain}"] if domain and not person.staff else []
    return [person.login, address_of(person), *in_domain]


def _matches(session: Session, account: CampusAccount, domain: str | None) -> list[Person]:
    """Someone who is withdrawn gives way to anyone else, who may be the same person in a new role."""
    if not (account.name and account.trusted):
        return []
    name = for_matching(account.name)
    people = session.scalars(select(Person).where(~Person.bot, Person.folded_login != ADMIN))
    found = [each for each in people if name in map(for_matching, _names(each, domain))]
    return [each for each in found if not each.withdrawn] or found


def _only_match(account: CampusAccount, found: list[Person]) -> Person:
    if not account.name:
        raise Forbidden(f"the campus sign-in didn't say which address is yours; {_ASK} to check ARENA_OIDC_CLAIM")
    came = f"you came as {one_line(account.name, 254)}"
    if not account.trusted:
        raise Forbidden(
            f"{came}, but the campus sign-in hasn't verified that address; {_ASK}, "
            "who can set ARENA_OIDC_CLAIM to match your campus username instead"
        )
    if len(found) != 1:
        raise Forbidden(f"{came}, and {'several people' if found else 'nobody'} on the roster has that address; {_ASK}")
    if found[0].campus_issuer == account.issuer:
        raise Forbidden(f"{came}, but another campus account has already signed in with that address; {_ASK}")
    return found[0]


def person_of(session: Session, account: CampusAccount, domain: str | None) -> Person:
    """The first sign-in goes by the name, and links the account. Later ones go by the link, until a withdrawal."""
    linked = select(Person).where(Person.campus_issuer == account.issuer, Person.campus_subject == account.subject)
    person = session.scalar(linked)
    if person is None:
        person = _only_match(account, _matches(session, account, domain))
    elif person.withdrawn and (found := _matches(session, account, domain)) and not found[0].withdrawn:
        unlink(session, person)
        session.flush()  # no two rows may hold one account, even for a moment
        person = _only_match(account, found)
    check_admitted(person, one_line(account.name or person.login, 254))
    person.campus_issuer, person.campus_subject = account.issuer, account.subject
    return person


def _without_address(people: Iterable[Person]) -> list[Person]:
    return [
        each for each in people if not (address_of(each) or each.bot or each.withdrawn or each.folded_login == ADMIN)
    ]


def _unmatched(config: Config, bare: list[Person]) -> str | None:
    """Says that these people, who have no address, are shut out. A claim may hold bare logins, and so let them in."""
    by_claim = config.oidc_claim not in (None, "email")
    logins = [each.login for each in bare if each.campus_subject is None]
    if not config.oidc_issuer or not logins or (by_claim and len(logins) < len(bare) and not config.oidc_domain):
        return None
    proviso = f"if the claim {config.oidc_claim} has an @ in it, " if by_claim else ""
    return f"{proviso}campus sign-in can't match {count(len(logins), 'login')} with no address ({first_few(logins)})"


def domain_advice(config: Config, people: Iterable[Person]) -> str | None:
    """What to tell staff, if these people need ARENA_OIDC_DOMAIN."""
    problem = not config.oidc_domain and _unmatched(config, [it for it in _without_address(people) if not it.staff])
    advice = "if they are campus ids, set ARENA_OIDC_DOMAIN on the server to what follows the @ in campus addresses"
    return f"{problem}; {advice}" if problem else None


def staff_advice(config: Config, people: Iterable[Person]) -> str | None:
    """What to tell staff who may count on ARENA_OIDC_DOMAIN for themselves."""
    problem = config.oidc_domain and _unmatched(config, [it for it in _without_address(people) if it.staff])
    advice = "ARENA_OIDC_DOMAIN is only for students, so give staff an address: `arena admin staff email LOGIN ADDRESS`"
    return f"{problem}; {advice}" if problem else None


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
