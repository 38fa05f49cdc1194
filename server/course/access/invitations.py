"""Getting students in: mailed links that give a token once."""

import logging
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from smtplib import SMTP

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from agent_sdk.core.documents.story import Section
from agent_sdk.core.text import count
from server.config import Config
from server.course.access import mail
from server.course.access.throttle import Throttle
from server.course.access.tokens import Caller, cancel_links, hash_token, issue_token
from server.course.errors import NotFound, Refusal, TooOften
from server.course.steps import Step
from server.course.teams import get_person
from server.store.database import Database
from server.store.models import Invitation, Person, now
from server.wire.invitations import Invited, InviteRequest, Unsent
from server.wire.people import Issued
from server.wire.steps import Preview, by_command

ASKED = "If that login or address belongs to a student here, a link is on its way. Look in your spam folder too."

_LINKS_AN_HOUR = 3
_ASKS_A_MINUTE = 30  # a class may share one address
_MOST_WAITING = 500
_LETTER = """\
Hello,

This link signs you in to your course's AdX Arena as {login}:

{link}

Open it and press the button to get your token. It works once, until
{until:%d %B %Y, %H:%M} UTC. The new token replaces any that you have now.

If you didn't expect this mail, ignore it, and nothing will change.
You can ask for another link at {site}/sign-in
"""

log = logging.getLogger(__name__)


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


def _obstacle(person: Person) -> str | None:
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


def _send_link(database: Database, config: Config, smtp: SMTP, person: Person) -> str | None:
    """Returns why it failed. No transaction is open while the relay is waited for."""
    code, until = secrets.token_hex(24), now() + timedelta(hours=config.invite_hours)
    with database.write() as session:
        session.execute(delete(Invitation).where(Invitation.expires_at < now()))
        session.add(Invitation(token_hash=hash_token(code), person_id=person.id, expires_at=until))
    site = str(config.public_url).rstrip("/")
    text = _LETTER.format(login=person.login, link=f"{site}/invitation?code={code}", until=until, site=site)
    try:
        smtp.send_message(mail.letter(config, address_of(person), "Your link to AdX Arena", text))
    except (OSError, UnicodeError) as error:
        with database.write() as session:  # so that the next `invite` tries them again
            session.execute(delete(Invitation).where(Invitation.token_hash == hash_token(code)))
        return f"the relay didn't take the mail: {mail.cause_of(error)}"
    return None


@dataclass(frozen=True)
class Mailing:
    problems: dict[Person, str | None]
    """Everyone who was chosen, with the reason if they get no link."""

    def outcome(self) -> Invited:
        unsent = [Unsent(login=person.login, reason=problem) for person, problem in self.problems.items() if problem]
        return Invited(
            invited=[person.login for person, problem in self.problems.items() if not problem], unsent=unsent
        )

    def send(self, database: Database, config: Config, caller: Caller) -> Invited:
        """The log names only those whose mail the relay took."""
        if ready := [person for person, problem in self.problems.items() if not problem]:
            with mail.relay(config) as smtp:
                self.problems.update({person: _send_link(database, config, smtp, person) for person in ready})
        outcome = self.outcome()
        if outcome.invited:
            with database.write() as session:
                caller.log(session, f"invited {', '.join(outcome.invited)}")
        return outcome


@dataclass(frozen=True)
class Invite(Step[Mailing]):
    """Decides who gets a link. The caller sends the mail afterwards, since no transaction may wait for the relay."""

    request: InviteRequest
    config: Config

    def mailing(self, session: Session) -> Mailing:
        mail.check_mail(self.config)
        return Mailing({person: _obstacle(person) for person in _chosen(session, self.request)})

    def preview(self, session: Session) -> Preview:
        due = self.mailing(session).outcome()
        return Preview(
            action=f"Mail {count(len(due.invited), 'link')}",
            notes=[f"{each.login} gets none: {each.reason}." for each in due.unsent],
            details=[Section("To", notes=[", ".join(due.invited) or "Nobody."])],
        )

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Mailing:
        return self.mailing(session)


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
    token = issue_token(person)
    person.token_used = True
    return Issued(login=person.login, token=token)


class LinkRequests:
    """Takes anyone's request for a link. It looks them up later, so no reply or delay tells who is enrolled."""

    def __init__(self, database: Database, config: Config) -> None:
        self._database, self._config = database, config
        self._sender = ThreadPoolExecutor(1, "mail")
        self._places = threading.Semaphore(_MOST_WAITING)
        self._throttle = Throttle(_ASKS_A_MINUTE)

    def ask(self, who: str, client: str) -> None:
        """Called from the event loop, which it doesn't hold up."""
        mail.check_mail(self._config)
        if not self._throttle.count(client) or not self._places.acquire(blocking=False):
            raise TooOften("too many links were asked for; wait a minute")
        self._sender.submit(self._answer, who.strip().casefold())

    def close(self) -> None:
        self._sender.shutdown(cancel_futures=True)

    def _answer(self, who: str) -> None:
        try:
            for person in self._due(who):
                with mail.relay(self._config) as smtp:
                    if problem := _send_link(self._database, self._config, smtp, person):
                        log.warning("a link was not sent: %s", problem)
        except Refusal as error:
            log.warning("a link was not sent: %s", error)
        except Exception:
            log.exception("a link was not sent")
        finally:
            self._places.release()

    def _due(self, who: str) -> list[Person]:
        if not who or not who.isprintable():
            return []
        named = select(Person).where((Person.folded_login == who) | (func.lower(Person.email) == who))
        recent = select(func.count()).where(Invitation.created_at > now() - timedelta(hours=1))
        with self._database.read() as session:
            return [
                person
                for person in session.scalars(named).all()
                if not _obstacle(person)
                and session.scalars(recent.where(Invitation.person_id == person.id)).one() < _LINKS_AN_HOUR
            ]
