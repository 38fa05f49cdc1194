"""People, and their ways of getting in."""

from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import (
    ForeignKey,
    Index,
    false,
)
from sqlalchemy.orm import Mapped, mapped_column, relationship

from server.store.models.base import NO_ID_TWICE, Base, SignInKind, now
from server.wire.auth import LetterStatus
from server.wire.people import Role, role_of

if TYPE_CHECKING:
    from server.store.models.competitions import Membership


class RosterTeam(Base):
    """A template for competitions' teams. Nothing is looked up through it at play time."""

    __tablename__ = "roster_teams"
    __table_args__ = NO_ID_TWICE

    id: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(unique=True)
    """Its copies take this as their public id."""
    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)


class Person(Base):
    __tablename__ = "people"
    __table_args__ = (Index("ix_people_campus_account", "campus_issuer", "campus_subject", unique=True), NO_ID_TWICE)

    id: Mapped[int] = mapped_column(primary_key=True)
    login: Mapped[str]
    folded_login: Mapped[str] = mapped_column(unique=True)
    real_name: Mapped[str] = mapped_column(default="")
    email: Mapped[str] = mapped_column(default="")
    section: Mapped[str] = mapped_column(default="")
    staff: Mapped[bool] = mapped_column(default=False)
    ta: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Staff who are not TAs are instructors."""
    bot: Mapped[bool] = mapped_column(default=False)
    being_removed: Mapped[bool] = mapped_column(default=False, server_default=false())
    withdrawn: Mapped[bool] = mapped_column(default=False)
    token_hash: Mapped[str | None] = mapped_column(unique=True)
    token_used: Mapped[bool] = mapped_column(default=False)
    """Whether they have got in, in any way, since they got this token."""
    campus_issuer: Mapped[str | None]
    campus_subject: Mapped[str | None]
    key: Mapped[str | None] = mapped_column(unique=True)
    """A student's public id, wherever they play alone."""
    roster_team_id: Mapped[int | None] = mapped_column(ForeignKey("roster_teams.id"))

    roster_team: Mapped[RosterTeam | None] = relationship(lazy="selectin")
    memberships: Mapped[list["Membership"]] = relationship(viewonly=True, order_by="Membership.competition_id")

    @property
    def role(self) -> Role | None:
        return role_of(staff=self.staff, ta=self.ta)

    @property
    def team(self) -> str | None:
        """On the roster."""
        return self.roster_team.name if self.roster_team else None

    @property
    def usual_key(self) -> str | None:
        """Their public id in a competition that has the roster's teams."""
        return self.roster_team.key if self.roster_team else self.key


class SignIn(Base):
    """A browser's session, or a computer's own token."""

    __tablename__ = "sign_ins"
    __table_args__ = NO_ID_TWICE

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[SignInKind]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    person_id: Mapped[int | None] = mapped_column(ForeignKey("people.id", ondelete="CASCADE"))
    admin_seal: Mapped[str | None]
    """In place of a person: a digest that ties it to ARENA_ADMIN_TOKEN."""
    computer_id: Mapped[int | None] = mapped_column(ForeignKey("sign_ins.id", ondelete="CASCADE"))
    """Of a session that was begun with a computer's token, and ends with it."""
    code: Mapped[str | None] = mapped_column(unique=True)
    """A computer's, until someone confirms it."""
    name: Mapped[str] = mapped_column(default="")
    address: Mapped[str] = mapped_column(default="")
    """Where the code was asked for, until it is confirmed."""
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime | None]


class Invitation(Base):
    """A mailed link that gives a new token, once."""

    __tablename__ = "invitations"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"))
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime]


class Letter(Base):
    """A person's latest mail. Its link is made only as it is sent."""

    __tablename__ = "letters"
    __table_args__ = NO_ID_TWICE

    id: Mapped[int] = mapped_column(primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id", ondelete="CASCADE"), unique=True)
    status: Mapped[LetterStatus] = mapped_column(default="waiting")
    reason: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[datetime] = mapped_column(default=now)
    due_at: Mapped[datetime] = mapped_column(default=now)
