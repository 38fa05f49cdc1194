"""The one queue that all mail goes through. A link is made only as its letter is sent, so the queue holds none."""

import logging
import secrets
import threading
import time
from contextlib import closing
from datetime import timedelta
from textwrap import fill

from sqlalchemy import delete, select, update

from server.config import Config
from server.course.auth.invitations import WHAT_IT_ENDS, address_of, obstacle
from server.course.auth.mail import MailError, Relay, check_mail
from server.course.auth.remote import back_off
from server.course.auth.tokens import hash_token
from server.course.errors import Refusal
from server.store.database import Database
from server.store.models import Invitation, Letter, Person, now
from server.wire.auth import Invited, LetterInfo, Letters, LetterStatus

_LONGEST_PAUSE = 60.0  # of the whole queue
_LONGEST_DELAY = 900.0  # of one letter
_STALLED_AFTER = 3  # failures in a row
_CLAIM = timedelta(minutes=10)  # after which a letter is sent again, if its server died while sending it
_GIVE_UP = timedelta(days=1)
_GRACE_SECONDS = 5.0
_AFTER: dict[str, LetterStatus] = {"later": "waiting", "refused": "failed", "unusable": "failed", "unsure": "unsure"}
_TEXT = """\
Hello,

This link signs you in to your course's AdX Arena as {login}:

{link}

Open it and press the button to get your token. It works once, until
{until:%d %B %Y, %H:%M} UTC.

{what_it_ends}

If you didn't expect this mail, ignore it, and nothing will change.
You can ask for another link at {site}/sign-in
"""

log = logging.getLogger(__name__)


class MailQueue:
    """Several servers may work on one queue. No transaction is open while the relay is waited for."""

    def __init__(self, database: Database, config: Config) -> None:
        self._database, self._config = database, config
        self._relay = Relay(config)
        self._failures, self._resume_at = 0, 0.0
        self._stopping = False

    def letters(self) -> Letters:
        latest = select(Person.login, Letter.status, Letter.reason).join_from(Letter, Person).order_by(Letter.id)
        with self._database.read() as session:
            found = [LetterInfo.model_validate(row, from_attributes=True) for row in session.execute(latest)]
        waiting = [each for each in found if each.status == "waiting"]
        # One full mailbox makes failures too, and says nothing of a letter that is about to be tried.
        held_up = time.monotonic() < self._resume_at or all(each.reason for each in waiting)
        return Letters(letters=found, stalled=self._failures >= _STALLED_AFTER and bool(waiting) and held_up)

    def follow(self, queued: Invited, seconds: float) -> Invited:
        """Wait a while for the letters that were just queued, and say what became of them."""
        end = time.monotonic() + seconds
        while (letters := self.letters()).still_to_go(queued.invited) and time.monotonic() < end and not self._stopping:
            time.sleep(0.1)
        return letters.outcome(queued)

    def stop(self) -> None:
        """The letter under way gets a moment to finish."""
        self._stopping = True
        cut_off = threading.Timer(_GRACE_SECONDS, self._relay.interrupt)
        cut_off.daemon = True
        cut_off.start()

    def send_due(self) -> None:
        """Over one connection, until nothing is due or the relay needs a pause."""
        try:
            check_mail(self._config)
        except Refusal:
            return  # what is queued stays for a server that can send it
        if self._failures and not any(each.status == "waiting" for each in self.letters().letters):
            self._failures, self._resume_at = 0, 0.0  # so that old trouble isn't held against the next letter
        with closing(self._relay):
            while not self._stopping and time.monotonic() >= self._resume_at and (letter := self._next()):
                try:
                    self._relay.connect()
                    self._send(letter)
                except MailError as error:
                    self._hold_back(error)
                else:
                    self._failures = 0

    def _next(self) -> Letter | None:
        due = select(Letter).where(Letter.status == "waiting", Letter.due_at <= now())
        with self._database.read() as session:
            return session.scalar(due.order_by(Letter.due_at, Letter.id).limit(1))

    def _hold_back(self, error: MailError) -> None:
        """Tell the waiting letters why, and give up on those that have no hope."""
        log.warning("mail is held up: %s", error)
        waiting = update(Letter).where(Letter.status == "waiting")
        due = waiting.where(Letter.due_at <= now())
        with self._database.write(routine=True) as session:
            if error.kind == "unusable":
                session.execute(waiting.values(status="failed", reason=str(error)))
                return
            if error.kind == "later":
                session.execute(due.values(reason=str(error)))
            old = waiting.where(Letter.created_at < now() - _GIVE_UP)
            session.execute(old.values(status="failed", reason=f"not sent within a day: {error}"))
        self._failures += 1
        self._resume_at = time.monotonic() + back_off(self._failures, _LONGEST_PAUSE)

    def _send(self, letter: Letter) -> None:
        code, until = secrets.token_hex(24), now() + timedelta(hours=self._config.invite_hours)
        same = update(Letter).where(Letter.id == letter.id)
        claim = same.where(Letter.status == "waiting", Letter.attempts == letter.attempts)
        with self._database.write(routine=True) as session:
            claimed = claim.values(attempts=letter.attempts + 1, due_at=now() + _CLAIM).returning(Letter.id)
            if session.scalar(claimed) is None:
                return
            person = session.get_one(Person, letter.person_id)
            if problem := obstacle(person):  # which arose while the letter waited
                session.execute(same.values(status="failed", reason=problem))
                return
            session.add(Invitation(token_hash=hash_token(code), person_id=person.id, expires_at=until))
        site = str(self._config.public_url).rstrip("/")
        link = f"{site}/invitation?code={code}"
        text = _TEXT.format(login=person.login, link=link, until=until, site=site, what_it_ends=fill(WHAT_IT_ENDS))
        try:
            self._relay.send(address_of(person), "Your link to AdX Arena", text)
        except MailError as error:
            self._record(letter, code, _AFTER[error.kind], str(error))
            if error.kind != "refused":
                raise
        else:
            self._record(letter, code, "sent", None)

    def _record(self, letter: Letter, code: str, status: LetterStatus, reason: str | None) -> None:
        due_at = now() + timedelta(seconds=back_off(letter.attempts + 1, _LONGEST_DELAY))
        with self._database.write(routine=True) as session:
            session.execute(
                update(Letter).where(Letter.id == letter.id).values(status=status, reason=reason, due_at=due_at)
            )
            if status in ("waiting", "failed"):  # the link reached nobody, so the next `invite` must not count it
                session.execute(delete(Invitation).where(Invitation.token_hash == hash_token(code)))
