"""What is stored of grades: staff's marks, and releases. The draft never is."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from server.store.models.base import NO_ID_TWICE, Base

WHOLE_GRADE = ""
"""The `part` of an override. No part of a rubric has an empty name."""


class Mark(Base):
    """Points that staff gave one student. Each teammate has their own copy, so a later move changes nothing."""

    __tablename__ = "marks"

    competition_id: Mapped[int] = mapped_column(ForeignKey("competitions.id"), primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id", ondelete="CASCADE"), primary_key=True)
    part: Mapped[str] = mapped_column(primary_key=True)
    """The part's name, in lower case."""
    points: Mapped[float]
    comment: Mapped[str]


class ReleasedRow(Base):
    """One student's grade in one release. It never changes; their newest row is the one that holds."""

    __tablename__ = "released_rows"
    __table_args__ = (Index(None, "competition_id", "person_id"), NO_ID_TWICE)

    id: Mapped[int] = mapped_column(primary_key=True)
    competition_id: Mapped[int] = mapped_column(ForeignKey("competitions.id"))
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id", ondelete="CASCADE"))
    released_by: Mapped[str]
    released_at: Mapped[datetime]
    run_id: Mapped[int]
    out_of: Mapped[float]
    assessment: Mapped[dict[str, Any]]
    """The fields of `wire.grading.Assessment`."""
