"""Who a token or a browser's session stands for, and beginning and ending sessions."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from server.course.auth.tokens import Caller, caller_for, hash_token
from server.course.errors import Forbidden, Unauthenticated
from server.store.models import Invitation, Person, SignIn, SignInKind, now

SESSION_DAYS = 30


def _unknown() -> Unauthenticated:
    return Unauthenticated(
        "the token is unknown, or was reset or revoked; run `arena login URL` again, or ask the course's staff"
    )


def check_admitted(person: Person | None, came_as: str = "") -> None:
    """For someone whom the campus or the LMS vouches for."""
    if person is None or person.withdrawn or person.token_hash is None:
        why = "your access was revoked" if person and not person.withdrawn else "you have been withdrawn"
        raise Forbidden((f"you came as {came_as}, but " if came_as else "") + f"{why}; ask the course's staff")


@dataclass(frozen=True)
class SignIns:
    admin_token: str | None
    """ARENA_ADMIN_TOKEN, which is nobody's. Changing it ends every sign-in that came from it."""

    def _seal(self, sign_in: SignIn) -> str | None:
        return hash_token(sign_in.secret_hash + self.admin_token) if self.admin_token else None

    def belongs_to(self, sign_in: SignIn, person_id: int | None) -> bool:
        if person_id is not None:
            return sign_in.person_id == person_id
        return sign_in.admin_seal is not None and sign_in.admin_seal == self._seal(sign_in)

    def give(self, sign_in: SignIn, person_id: int | None) -> None:
        sign_in.person_id, sign_in.admin_seal = person_id, None if person_id else self._seal(sign_in)

    def _find(self, session: Session, kind: SignInKind, secret: str) -> SignIn | None:
        found = session.scalar(select(SignIn).where(SignIn.kind == kind, SignIn.secret_hash == hash_token(secret)))
        return None if found is None or (found.expires_at and found.expires_at < now()) else found

    def _holder(self, session: Session, sign_in: SignIn | None) -> Caller:
        if sign_in and sign_in.code:
            raise Unauthenticated("this computer's code has not been confirmed yet", code="code-waiting")
        if sign_in is None or not self.belongs_to(sign_in, sign_in.person_id):
            raise _unknown()
        return caller_for(session, session.get_one(Person, sign_in.person_id) if sign_in.person_id else None)

    def by_token(self, session: Session, token: str | None) -> Caller:
        """The server's own token, a person's, or a computer's."""
        if not token:
            raise Unauthenticated("this needs a token; run `arena login URL`, or send `Authorization: Bearer TOKEN`")
        digest = hash_token(token)
        if self.admin_token and secrets.compare_digest(digest, hash_token(self.admin_token)):
            return caller_for(session, None)
        if person := session.scalar(select(Person).where(Person.token_hash == digest)):
            return caller_for(session, person)
        return self._holder(session, self._find(session, "computer", token))

    def by_session(self, session: Session, secret: str | None) -> Caller:
        return self._holder(session, self._find(session, "browser", secret or ""))

    def begin_session(self, session: Session, person_id: int | None, computer: SignIn | None = None) -> str:
        """Returns the secret for the browser's cookie. The transaction must have taken its turn, as resets do."""
        secret, until = secrets.token_urlsafe(32), now() + timedelta(days=SESSION_DAYS)
        sign_in = SignIn(kind="browser", secret_hash=hash_token(secret), expires_at=until)
        sign_in.computer_id = computer.id if computer else None
        self.give(sign_in, person_id)
        session.add(sign_in)
        if person_id:  # they have got in, so they need no mailed link and no new token
            session.get_one(Person, person_id).token_used = True
        return secret

    def begin_session_by_token(self, session: Session, token: str) -> str:
        return self.begin_session(
            session, self.by_token(session, token).person_id, self._find(session, "computer", token)
        )


def drop_expired(session: Session) -> None:
    """Sessions, codes and mailed links. None of them works any more, so this only saves room."""
    for table in (SignIn, Invitation):
        session.execute(delete(table).where(table.expires_at < now()))


def end_session(session: Session, secret: str) -> None:
    session.execute(delete(SignIn).where(SignIn.kind == "browser", SignIn.secret_hash == hash_token(secret)))
