"""The one shape of a staff step. Commands, routes and pages only render it."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import ClassVar, Generic, TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from server.course.auth.tokens import Caller
from server.course.errors import Refusal
from server.store.database import Database
from server.store.models import Competition
from server.wire.steps import Preview

Done = TypeVar("Done")


class Step(ABC, Generic[Done]):
    """A request by staff, with all the rules that hold for it."""

    is_marking: ClassVar[bool] = False
    """Whether changing draft grades is its very purpose. Then nobody is asked about that, and a TA may do it."""

    def bears_on(self) -> Collection[str] | None:
        """The competitions whose grades it could change, or None for all. This only saves time."""
        return None

    def prepare(self, session: Session) -> None:
        """Fill a cache that its preview needs, before others have to wait for it."""

    def check_caller(self, session: Session, caller: Caller) -> None:
        """If its route is open to TAs, refuse them the requests that are only for instructors."""

    @abstractmethod
    def preview(self, session: Session) -> Preview:
        """Say whom it would touch and how, or raise the refusal. It writes nothing, and says nothing of grades."""

    @abstractmethod
    def apply(self, session: Session, caller: Caller, preview: Preview) -> Done:
        """Do it and log it. It may change only the database, since it is first rehearsed and rolled back."""


class CompetitionStep(Step[Done]):
    """A step within one competition."""

    competition: str

    def bears_on(self) -> Collection[str]:
        return [self.competition]


class GradeNeutralStep(Step[Done]):
    """A step that writes nothing that draft grades or a planned final follow from."""

    def bears_on(self) -> Collection[str]:
        return []


class Unconfirmed(Refusal):
    code = "unconfirmed"

    def __init__(self, preview: Preview) -> None:
        super().__init__(f"nothing was done; this step needs a yes to its preview: {preview.action}")
        self.preview = preview


def lock_course(database: Database, session: Session) -> None:
    """Steps take turns, with each other and with uploads, so what a preview says stays true until the commit."""
    database.take_turn(session)
    session.execute(select(Competition.id).order_by(Competition.id).with_for_update(key_share=True))
