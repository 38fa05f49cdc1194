"""Tokens for single computers. `arena login` gets one at once, and it works once its owner has confirmed a code."""

import re
import secrets
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import about
from agent_sdk.core.text import one_line
from server.course.auth.sign_ins import SignIns
from server.course.auth.tokens import Caller, hash_token, new_token
from server.course.errors import NotFound
from server.course.steps import GradeNeutralStep
from server.store.models import SignIn, now
from server.wire.auth import Computer, LoginCode
from server.wire.steps import Preview

CODE_MINUTES = 10
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
"""No vowels, so a code spells no word, and no digits, so none is taken for a letter."""


def new_login_code(session: Session, name: str, address: str) -> LoginCode:
    token, code = new_token(), "".join(secrets.choice(_LETTERS) for _ in range(8))
    until, name = now() + timedelta(minutes=CODE_MINUTES), one_line(name) or "a computer"
    session.add(
        SignIn(kind="computer", secret_hash=hash_token(token), code=code, name=name, address=address, expires_at=until)
    )
    return LoginCode(token=token, code=f"{code[:4]}-{code[4:]}", seconds=60 * CODE_MINUTES)


@dataclass(frozen=True)
class ConfirmCode(GradeNeutralStep[str]):
    """Returns the computer's name."""

    sign_ins: SignIns
    typed: str
    caller: Caller
    browser: str
    """The secret of the caller's session, which a reset may just have ended."""

    def _waiting(self, session: Session) -> SignIn:
        code = re.sub("[^A-Z]", "", self.typed.upper())
        if found := session.scalar(select(SignIn).where(SignIn.code == code, SignIn.expires_at > now())):
            return found
        with about("code"):
            raise NotFound(f"that code is wrong, used, or older than {CODE_MINUTES} minutes; run arena login again")

    def preview(self, session: Session) -> Preview:
        waiting = self._waiting(session)
        notes = [
            f"A computer that calls itself {waiting.name} asked from the address {waiting.address}.",
            f"It will be able to do all that {self.caller.login} can. Go on only if you ran arena login yourself, "
            "just now. Never enter a code that someone has sent you.",
        ]
        return Preview(action="Sign this computer in", notes=notes)

    def apply(self, session: Session, caller: Caller, preview: Preview) -> str:
        waiting = self._waiting(session)
        self.sign_ins.give(waiting, self.sign_ins.by_session(session, self.browser).person_id)
        waiting.code, waiting.expires_at, waiting.address = None, None, ""
        return waiting.name


def _computers(session: Session, sign_ins: SignIns, caller: Caller) -> list[SignIn]:
    found = select(SignIn).where(SignIn.kind == "computer", SignIn.person_id == caller.person_id).order_by(SignIn.id)
    return [each for each in session.scalars(found) if sign_ins.belongs_to(each, caller.person_id)]


def list_computers(session: Session, sign_ins: SignIns, caller: Caller) -> list[Computer]:
    return [Computer.model_validate(each, from_attributes=True) for each in _computers(session, sign_ins, caller)]


def remove_computer(session: Session, sign_ins: SignIns, caller: Caller, computer_id: int) -> str:
    """Ends one login, and returns its computer's name."""
    found = next((each for each in _computers(session, sign_ins, caller) if each.id == computer_id), None)
    if found is None:
        raise NotFound(f"you have no computer {computer_id}; it may have been removed already")
    session.delete(found)
    return found.name


def sign_computer_out(session: Session, sign_ins: SignIns, caller: Caller, computer_id: int) -> list[SignIn]:
    """Ends every login with this one's name, and returns them. Only its name tells one computer from another."""
    logins = _computers(session, sign_ins, caller)
    name = remove_computer(session, sign_ins, caller, computer_id)
    ended = [each for each in logins if each.name == name]
    for each in ended:
        session.delete(each)
    return ended
