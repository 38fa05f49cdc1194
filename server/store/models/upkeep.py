"""Staff's log and jobs."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from server.store.models.base import NO_ID_TWICE, Base, now
from server.wire.upkeep import JobKind, JobStatus


class StaffAction(Base):
    __tablename__ = "staff_actions"
    __table_args__ = NO_ID_TWICE

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=now)
    login: Mapped[str]
    action: Mapped[str]


class Job(Base):
    """A backup, prune, erasure or deletion. It names no student, since it outlasts an erasure."""

    __tablename__ = "jobs"
    __table_args__ = NO_ID_TWICE

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[JobKind]
    login: Mapped[str]
    action: Mapped[str]
    details: Mapped[dict[str, Any]]
    """The ids of what it works on."""
    status: Mapped[JobStatus] = mapped_column(default="queued")
    attempts: Mapped[int] = mapped_column(default=0)
    """How often a server has taken it up. Only the latest may write."""
    note: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    ended_at: Mapped[datetime | None]
