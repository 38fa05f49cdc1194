"""Reading the log of staff actions."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from server.store.models import StaffAction
from server.wire.upkeep import LoggedAction


def staff_log(session: Session, limit: int) -> list[LoggedAction]:
    """Newest first."""
    rows = session.scalars(select(StaffAction).order_by(StaffAction.id.desc()).limit(limit))
    return [LoggedAction.model_validate(row, from_attributes=True) for row in rows]
