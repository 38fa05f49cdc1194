"""The one shape of a staff step. Commands, routes and pages only render it."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from server.course.access.tokens import Caller
from server.course.errors import Refusal
from server.store.database import Database
from server.store.models import Competition
from server.wire.steps import Preview

Done = TypeVar("Done")


class Step(ABC, Generic[Done]):
    """A request by staff, with all the rules that hold for it."""

    def check_caller(self, session: Session, caller: Caller) -> None:
        """If its route is open to TAs, refuse them the requests that are only for instructors."""

    @abstractmethod
    def preview(self, session: Session) -> Preview:
        """Say whom it would touch and how, or raise the refusal. It writes nothing."""

    @abstractmethod
    def apply(self, session: Session, caller: Caller, preview: Preview) -> Done:
        """Do it and log it. `carry_out` has just made the preview, in this transaction."""


class Unconfirmed(Refusal):
    code = "unconfirmed"

    def __init__(self, preview: Preview) -> None:
        super().__init__(f"nothing was done; this step needs a yes to its preview: {preview.action}")
        self.preview = preview


def preview_of(database: Database, caller: Caller, step: Step[Done]) -> Preview:
    with database.read() as session:
        step.check_caller(session, caller)
        return step.preview(session)


def lock_course(database: Database, session: Session) -> None:
    """Steps take turns, with each other and with uploads, so what a preview says stays true until the commit."""
    database.take_turn(session)
    session.execute(select(Competition.id).order_by(Competition.id).with_for_update(key_share=True))


def carry_out(database: Database, caller: Caller, step: Step[Done], confirmed: str | None = None) -> Done:
    """With `confirmed`, it goes ahead only if that is the digest of what it would do now."""
    with database.write() as session:
        lock_course(database, session)
        step.check_caller(session, caller)
        preview = step.preview(session)
        if confirmed not in (None, preview.digest):
            raise Unconfirmed(preview)
        return step.apply(session, caller, preview)
