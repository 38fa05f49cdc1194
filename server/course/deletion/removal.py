"""What erasing a person and deleting a competition share."""

from abc import abstractmethod

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from agent_sdk.core.documents.story import Section
from agent_sdk.core.text import count
from server.course.steps import Step
from server.wire.steps import Effect, Preview
from server.wire.upkeep import Removal


class RemovalStep(Step[Removal]):
    """`apply` puts what goes out of everyone's reach, and queues the job that removes it."""

    @abstractmethod
    def listed(self, session: Session) -> Removal:
        """What goes and what stays, even while the step would be refused."""

    def _preview(self, session: Session, action: str, touched: list[Effect]) -> Preview:
        removal = self.listed(session)
        details = [Section("This goes for good", notes=removal.goes), what_stays(removal)]
        return Preview(action=action, touched=touched, details=details, irreversible=True)


def what_stays(removal: Removal) -> Section:
    return Section("This stays", notes=removal.stays)


def counted(session: Session, noun: str, *conditions: ColumnElement[bool]) -> str:
    return count(session.scalar(select(func.count()).where(*conditions)) or 0, noun)
