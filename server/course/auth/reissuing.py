"""The staff steps that replace or revoke tokens."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.text import count
from server.config import Config
from server.course.auth.invitations import address_of, admitted_students, obstacle, queue_letter
from server.course.auth.mail import check_mail
from server.course.auth.roles import require_another_instructor
from server.course.auth.tokens import Caller, cancel_links, issue_token, sign_out
from server.course.errors import Refusal
from server.course.people import issued_to, person_info
from server.course.steps import GradeNeutralStep
from server.course.teams import get_person
from server.store.models import LmsAccount, LmsCourse, Person
from server.wire.auth import Reissued
from server.wire.people import PersonInfo, Reset
from server.wire.steps import Effect, Preview, by_command


def _signed_out(*people: Person) -> list[Effect]:
    logins = [person.login for person in people if person.token_hash]
    how = "their present token stops working, and they are signed out everywhere"
    return [Effect(logins=logins, how=how)] if logins else []


def _comes_by_lms(session: Session, person: Person) -> bool:
    known = select(LmsAccount.id).where(
        LmsAccount.person_id == person.id, select(LmsCourse).where(LmsCourse.linked).exists()
    )
    return session.scalar(known) is not None


@dataclass(frozen=True)
class ResetToken(GradeNeutralStep[Reset]):
    """Whoever sees a token can act as its owner. So after a TA's reset nobody knows it, and a link is mailed."""

    login: str
    caller: Caller
    config: Config

    def check_caller(self, session: Session, caller: Caller) -> None:
        person = get_person(session, self.login)
        if person.staff:
            caller.as_instructor("reset a staff token")
        if person.token_hash is None:
            caller.as_instructor("replace a token that was revoked")

    def _why_no_mail(self, person: Person) -> str | None:
        try:
            check_mail(self.config)
        except Refusal:
            return "this server sends no mail"
        return obstacle(person)

    def _way_back(self, session: Session, person: Person) -> str:
        if person.withdrawn:
            return f"{person.login} is withdrawn, so gets no link. Only an instructor can let them back in."
        if not (problem := self._why_no_mail(person)):
            return f"A link to a new token is mailed to {address_of(person)}."
        if _comes_by_lms(session, person):
            return f"To get back in, {person.login} clicks the course's link in Canvas or Moodle."
        campus = "sign in with their campus account, or " if self.config.oidc_issuer else ""
        return (
            f"No link is mailed, since {problem}. To get back in, {person.login} must {campus}ask an instructor "
            f"for a new token{by_command(f'admin token reset {person.login}')}."
        )

    def preview(self, session: Session) -> Preview:
        person = get_person(session, self.login)
        notes = ["A TA is not shown the new token.", self._way_back(session, person)] if self.caller.ta else []
        return Preview(action=f"Reset the token of {person.login}", touched=_signed_out(person), notes=notes)

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Reset:
        person = get_person(session, self.login)
        cancel_links(session, person)
        sign_out(session, person)
        caller.log(session, f"reset the token of {person.login}")
        reset = Reset(**dict(issued_to(person)))
        if caller.ta:
            reset.token, reset.mailed, reset.notes = (
                None,
                not self._why_no_mail(person),
                [self._way_back(session, person)],
            )
        if reset.mailed:
            queue_letter(session, person)
        return reset


@dataclass(frozen=True)
class RevokeToken(GradeNeutralStep[PersonInfo]):
    login: str
    other_way_in: bool
    """Whether the server has an instructor's token of its own, in ARENA_ADMIN_TOKEN."""

    def preview(self, session: Session) -> Preview:
        person = get_person(session, self.login)
        require_another_instructor(session, person, other_way_in=self.other_way_in)
        notes = [] if person.staff else ["Their submissions play on."]
        notes += (
            ["Their campus account won't let them in either, until you reset the token."]
            if person.campus_subject
            else []
        )
        return Preview(action=f"Revoke the token of {person.login}", touched=_signed_out(person), notes=notes)

    def apply(self, session: Session, caller: Caller, preview: Preview) -> PersonInfo:
        person = get_person(session, self.login)
        person.token_hash = None
        cancel_links(session, person)
        sign_out(session, person)
        caller.log(session, f"revoked the token of {person.login}")
        return person_info(person)


def _unused(session: Session) -> list[Person]:
    return [person for person in admitted_students(session) if not person.token_used]


def _row(person: Person, token: str | None) -> Reissued:
    team = person.roster_team and person.roster_team.name
    return Reissued(login=person.login, token=token, team=team, name=person.real_name, email=address_of(person))


class ReissueTokens(GradeNeutralStep[list[Reissued]]):
    """Every student's token that was never used."""

    def preview(self, session: Session) -> Preview:
        people = _unused(session)
        notes = [] if people else ["Every student has used their token."]
        return Preview(
            action=f"Replace {count(len(people), 'unused token')}", touched=_signed_out(*people), notes=notes
        )

    def dry_run(self, session: Session) -> list[Reissued]:
        return [_row(person, None) for person in _unused(session)]

    def apply(self, session: Session, caller: Caller, preview: Preview) -> list[Reissued]:
        if people := _unused(session):
            caller.log(session, f"reissued {count(len(people), 'unused token')}")
        return [_row(person, issue_token(person)) for person in people]
