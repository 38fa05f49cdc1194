"""The campus's LMS: how it is registered, its courses and people, and what it has been sent."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from server.store.models.base import Base, now
from server.store.models.people import Person
from server.wire.lms import ScoreStatus

THE_ONE = 1
"""The id of the only row of a table."""


class LmsKey(Base):
    """The server's own private key, by which the LMS knows it."""

    __tablename__ = "lms_key"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    jwk: Mapped[dict[str, Any]]


class LmsPlatform(Base):
    __tablename__ = "lms_platform"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    issuer: Mapped[str]
    client_id: Mapped[str]
    deployment: Mapped[str]
    auth_url: Mapped[str]
    token_url: Mapped[str]
    keys_url: Mapped[str]
    site_url: Mapped[str | None]


class LmsCourse(Base):
    """A course that has launched this server. At most one is linked."""

    __tablename__ = "lms_courses"

    id: Mapped[str] = mapped_column(primary_key=True)
    title: Mapped[str]
    teachers: Mapped[dict[str, Any]]
    """Their names by their ids. Moodle lets a teacher launch as a learner, so they have to be remembered."""
    launched_at: Mapped[datetime]
    services: Mapped[dict[str, Any]]
    """The fields of `lms.messages.Services`, from the latest launch."""
    linked: Mapped[bool] = mapped_column(default=False)
    paused: Mapped[bool] = mapped_column(default=False)
    """It came from a backup, and no instructor has yet said that grades may be sent."""
    trouble: Mapped[str | None]
    """Why sending grades failed the last time, if it did."""
    failures: Mapped[int] = mapped_column(default=0)
    retry_at: Mapped[datetime] = mapped_column(default=now)


class LmsAccount(Base):
    """A learner of the LMS. One without a person is a doubtful match, which waits for staff."""

    __tablename__ = "lms_accounts"

    id: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[int | None] = mapped_column(ForeignKey("people.id", ondelete="CASCADE"), unique=True)
    login: Mapped[str]
    name: Mapped[str]
    email: Mapped[str]

    person: Mapped[Person | None] = relationship(lazy="joined")


class LmsColumn(Base):
    """A competition's column in the LMS's gradebook."""

    __tablename__ = "lms_columns"

    competition_id: Mapped[int] = mapped_column(ForeignKey("competitions.id"), primary_key=True, autoincrement=False)
    url: Mapped[str | None]
    out_of: Mapped[float]
    """As this server last wanted it. A teacher may have given the column other points since."""
    refusal: Mapped[str | None]
    to_check: Mapped[bool] = mapped_column(default=False)
    """Whether it is to be looked up again, as it may have been deleted."""


class LmsScore(Base):
    """How sending one student's grade stands. A newer released row than this one is waiting."""

    __tablename__ = "lms_scores"

    competition_id: Mapped[int] = mapped_column(ForeignKey("competitions.id"), primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id", ondelete="CASCADE"), primary_key=True)
    row_id: Mapped[int]
    status: Mapped[ScoreStatus]
    reason: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)
    overwrite: Mapped[bool] = mapped_column(default=False)
    """Whether an instructor said that it replaces a grade that was entered in the LMS."""
    posted_at: Mapped[datetime | None]
    """The timestamp of the last score that may have reached the LMS."""
