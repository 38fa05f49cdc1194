"""The staff step that gives a member of staff an address. A student's comes from the roster."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, about
from agent_sdk.core.text import show
from server.course.auth.invitations import address_of
from server.course.auth.mail import is_address
from server.course.auth.oidc_accounts import for_matching, unlink
from server.course.auth.tokens import ADMIN, Caller
from server.course.errors import Refusal
from server.course.people import person_info
from server.course.steps import GradeNeutralStep
from server.course.teams import get_person
from server.store.models import Person
from server.wire.people import ROLE_NAMES, PersonInfo
from server.wire.steps import Effect, Preview, by_command


def _has(person: Person, address: str) -> bool:
    return for_matching(address_of(person)) == for_matching(address)


@dataclass(frozen=True)
class ChangeAddress(GradeNeutralStep[PersonInfo]):
    login: str
    email: str

    def preview(self, session: Session) -> Preview:
        person = get_person(session, self.login)
        if person.role is None:
            advice = f"their address comes from the roster{by_command('admin roster import FILE')}"
            raise Refusal(f"{person.login} is a student, so {advice}")
        if person.folded_login == ADMIN:
            advice = f"add yourself as staff{by_command('admin staff add LOGIN --email ADDRESS')}"
            raise Refusal(f"{ADMIN} is the server's own login, which has no campus sign-in; {advice}")
        with about("email"):
            if not is_address(self.email):
                raise UsageError(f"{show(self.email)} is not an email address")
            for other in session.scalars(select(Person).where(Person.id != person.id, ~Person.withdrawn)):
                if _has(other, self.email):
                    raise Refusal(f"{other.login} has that address, and campus sign-in couldn't tell the two apart")
        preview = Preview(action=f"Give {person.login} the address {self.email}")
        if _has(person, self.email):
            preview.notes.append("They have it already.")
            return preview
        how = f"the campus account {self.email} can sign in as this {ROLE_NAMES[person.role]}"
        if person.campus_subject is not None:
            how += ", in place of the one that is linked; their browsers and computers are signed out"
        preview.touched.append(Effect(logins=[person.login], how=how, harms=True))
        return preview

    def apply(self, session: Session, caller: Caller, preview: Preview) -> PersonInfo:
        person = get_person(session, self.login)
        if not _has(person, self.email):
            unlink(session, person)
            caller.log(session, f"updated the details of {person.login}")
        person.email = self.email
        return person_info(person)
