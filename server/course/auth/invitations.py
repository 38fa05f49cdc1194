"""Getting students in: mailed links that give a token once."""

from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agent_sdk.core.documents.story import Section
from agent_sdk.core.text import count
from server.config import Config
from server.course.auth import mail
from server.course.auth.tokens import Caller, cancel_links, hash_token, issue_token, sign_out
from server.course.errors import NotFound
from server.course.steps import GradeNeutralStep
from server.course.teams import get_person
from server.store.models import Invitation, Letter, Person, now
from server.wire.auth import Invited, InviteRequest, Unsent
from server.wire.people import Issued
from server.wire.steps import Preview, by_command

ASKED = "If that login or address belongs to a student here, a link is on its way. Look in your spam folder too."
WHAT_IT_ENDS = (
    "The new token replaces any that you have now, and your other browsers are signed out. "
    "Computers that you signed in with a code stay signed in."
)
"""What `accept` does, for the mail and the link's page."""


def address_of(person: Person) -> str:
    return person.email or (person.login if mail.is_address(person.login) else "")


def _why_no_link(person: Person) -> str | None:
    """Why a link may not give this person a token."""
    reset = by_command(f"admin token reset {person.login}")
    if person.staff:
        return f"staff get a token only when it is reset{reset}"
    if person.token_hash is None:
        return f"their token was revoked; resetting it lets them back{reset}"
    return "withdrawn" if person.withdrawn else None


def obstacle(person: Person) -> str | None:
    return _why_no_link(person) or (None if mail.is_address(address_of(person)) else "no valid email address is known")


def admitted_students(session: Session) -> list[Person]:
    return [
        each for each in session.scalars(select(Person).order_by(Person.id)) if not _why_no_link(each) and not each.bot
    ]


def _chosen(session: Session, request: InviteRequest) -> list[Person]:
    if request.logins:
        return list(dict.fromkeys(get_person(session, login) for login in request.logins))
    waiting = set(session.scalars(select(Invitation.person_id).where(Invitation.expires_at > now())))
    return [
        each for each in admitted_students(session) if request.everyone or not (each.token_used or each.id in waiting)
    ]


def queue_letter(session: Session, person: Person) -> None:
    """In place of their last one, unless that is still waiting. The transaction must have taken its turn."""
    session.execute(delete(Letter).where(Letter.person_id == person.id, Letter.status != "waiting"))
    if not session.scalar(select(Letter.id).where(Letter.person_id == person.id)):
        session.add(Letter(person_id=person.id))


@dataclass(frozen=True)
class Invite(GradeNeutralStep[Invited]):
    """Queues the letters. Its `invited` are those who are to get one; `MailQueue.follow` tells who did."""

    request: InviteRequest
    config: Config

    def plan(self, session: Session) -> Invited:
        mail.check_mail(self.config)
        problems = {person.login: obstacle(person) for person in _chosen(session, self.request)}
        return Invited(
            invited=[login for login, problem in problems.items() if not problem],
            unsent=[Unsent(login=login, reason=problem) for login, problem in problems.items() if problem],
        )

    def preview(self, session: Session) -> Preview:
        due = self.plan(session)
        return Preview(
            action=f"Mail {count(len(due.invited), 'link')}",
            notes=[f"{each.login} gets none: {each.reason}." for each in due.unsent],
            details=[Section("To", notes=[", ".join(due.invited) or "Nobody."])],
        )

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Invited:
        due = self.plan(session)
        for login in due.invited:
            queue_letter(session, get_person(session, login))
        if due.invited:
            caller.log(session, f"queued invitations for {', '.join(due.invited)}")
        return due


def _dead_link() -> NotFound:
    return NotFound("this link was used already, or has expired; ask for a new one on the sign-in page")


def invited_person(session: Session, code: str) -> Person:
    """Whose link it is. Looking doesn't spend it."""
    link = session.get(Invitation, hash_token(code))
    person = session.get(Person, link.person_id) if link and link.expires_at > now() else None
    if person is None or _why_no_link(person):
        raise _dead_link()
    return person


def accept(session: Session, code: str) -> Issued:
    """Spend a link, and the person's other links with it, for a new token."""
    person = invited_person(session, code)
    session.refresh(person, with_for_update=True)  # of two who press at once, the second finds the link gone
    if not session.scalar(select(Invitation.person_id).where(Invitation.token_hash == hash_token(code))):
        raise _dead_link()
    cancel_links(session, person)
    sign_out(session, person, ["browser"])  # a link is also how a student signs in anew, so their computers stay
    token = issue_token(person)
    person.token_used = True
    return Issued(login=person.login, token=token)
