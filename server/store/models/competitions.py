"""Competitions, who plays in them, and the code that they send."""

from datetime import datetime
from typing import Any

from sqlalchemy import (
    ForeignKey,
    ForeignKeyConstraint,
    UniqueConstraint,
    false,
)
from sqlalchemy.orm import Mapped, column_property, mapped_column, relationship

from server.store.models.base import NO_ID_TWICE, Base, now
from server.store.models.people import Person
from server.wire.competitions import EXTRA_MINUTES, OPTIONS, Entry, Options
from server.wire.practice import PracticeStatus
from server.wire.submissions import Verdict


def _entrant_of_the_same_competition(name: str) -> ForeignKeyConstraint:
    return ForeignKeyConstraint(["competition_id", "entrant_id"], ["entrants.competition_id", "entrants.id"], name)


class Competition(Base):
    __tablename__ = "competitions"
    __table_args__ = NO_ID_TWICE

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    terms: Mapped[dict[str, Any]]
    definition: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    """The game itself, where its id and settings aren't all of it. Students may not see it."""
    entry: Mapped[Entry]
    dealing: Mapped[str]
    games: Mapped[int]
    minutes: Mapped[float | None]
    opponents: Mapped[int | None]
    limits: Mapped[dict[str, Any]]
    schedule: Mapped[str | None]
    timezone: Mapped[str]
    next_slot: Mapped[datetime | None]
    draft: Mapped[bool] = mapped_column(default=False, server_default=false())
    opens_at: Mapped[datetime | None]
    """Only of a draft."""
    deadline: Mapped[datetime | None]
    late_until: Mapped[datetime | None]
    final_time: Mapped[datetime | None]
    final_at_deadline: Mapped[bool] = mapped_column(default=False, server_default=false())
    """This and `final_time` plan the final."""
    planned_final_begun: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Whether a final has begun since the planned time came. A new plan clears it."""
    final_unfinished: Mapped[bool] = mapped_column(default=False, server_default=false())
    """A final has begun, and none has finished or been cancelled since."""
    plain_options: Mapped[dict[str, Any] | None]
    """Those that have no column of their own. Read them through `options`."""
    rubric: Mapped[dict[str, Any] | None]
    """The fields of `wire.rubric.Rubric`."""
    closed: Mapped[bool] = mapped_column(default=False)
    being_removed: Mapped[bool] = mapped_column(default=False, server_default=false())
    handout: Mapped[str | None] = mapped_column(deferred=True)
    starter: Mapped[str | None] = mapped_column(deferred=True)
    """Staff's own, in place of the game's."""
    has_handout: Mapped[bool] = column_property(handout.is_not(None))
    own_starter: Mapped[bool] = column_property(starter.is_not(None))
    secret_key: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def options(self) -> Options:
        """All of them, as staff would give them."""
        values = {name: getattr(self, name) for name, option in OPTIONS.items() if option.column}
        if self.minutes:
            values["games"] = None
        return Options.model_construct(**(self.plain_options or {}) | values)

    @property
    def opens(self) -> datetime | str | None:
        return (self.opens_at or "never") if self.draft else None

    @property
    def final_at(self) -> datetime | str | None:
        return "deadline" if self.final_at_deadline else self.final_time

    @property
    def extra_minutes(self) -> float:
        """The most time for extra deals after each run."""
        if (given := self.options.extra_minutes) is not None:
            return given
        return EXTRA_MINUTES if self.schedule and self.entry == "upload" else 0


class Attachment(Base):
    """A file that a competition's students get."""

    __tablename__ = "attachments"

    competition_id: Mapped[int] = mapped_column(ForeignKey("competitions.id"), primary_key=True)
    linked: Mapped[bool] = mapped_column(primary_key=True)
    """Whether the handout links to it, and so replaces it along with itself."""
    path: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str]
    content: Mapped[bytes] = mapped_column(deferred=True)


class Entrant(Base):
    """One student, a team or a baseline, in one competition."""

    __tablename__ = "entrants"
    __table_args__ = (
        *(UniqueConstraint("competition_id", column) for column in ("id", "key", "folded_team", "owner_id")),
        NO_ID_TWICE,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    competition_id: Mapped[int] = mapped_column(ForeignKey("competitions.id"))
    key: Mapped[str]
    """The id that the public sees."""
    team: Mapped[str | None]
    """A team's name, or the one that staff gave a baseline."""
    folded_team: Mapped[str | None]
    """Only of a team."""
    owner_id: Mapped[int | None] = mapped_column(ForeignKey("people.id"))
    """The student who plays as it when they are in no team."""
    bot: Mapped[bool] = mapped_column(default=False)
    baseline: Mapped[bool] = mapped_column(default=False)
    removed: Mapped[bool] = mapped_column(default=False)
    """Only of a baseline."""
    staff: Mapped[bool] = mapped_column(default=False, server_default=false())
    """The one that staff enter a draft as. It has no members, and plays no more once the draft opens."""

    owner: Mapped[Person | None] = relationship()


class Membership(Base):
    """A student in a competition. Every student has one in each."""

    __tablename__ = "memberships"
    __table_args__ = (_entrant_of_the_same_competition("fk_memberships_entrant"),)

    competition_id: Mapped[int] = mapped_column(ForeignKey("competitions.id"), primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), primary_key=True, index=True)
    entrant_id: Mapped[int]
    extension: Mapped[datetime | None]
    """Their own deadline. Their team may submit until the latest of its members'."""

    competition: Mapped[Competition] = relationship(viewonly=True)
    person: Mapped[Person] = relationship(viewonly=True)
    entrant: Mapped[Entrant] = relationship(viewonly=True, lazy="joined")


class Archive(Base):
    """A submission's files, kept once however often they are sent."""

    __tablename__ = "archives"

    digest: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class Submission(Base):
    __tablename__ = "submissions"
    __table_args__ = (
        UniqueConstraint("competition_id", "entrant_id", "version"),
        _entrant_of_the_same_competition("fk_submissions_entrant"),
        NO_ID_TWICE,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    competition_id: Mapped[int] = mapped_column(ForeignKey("competitions.id"))
    entrant_id: Mapped[int]
    sender_id: Mapped[int | None] = mapped_column(ForeignKey("people.id"))
    """None for ARENA_ADMIN_TOKEN, for someone who is erased, and for versions from before senders were kept."""
    version: Mapped[int]
    digest: Mapped[str] = mapped_column(ForeignKey("archives.digest"))
    main: Mapped[str]
    """The agent within the archive, as FILE or FILE:Class."""
    name: Mapped[str | None]
    verdict: Mapped[Verdict] = mapped_column(index=True)
    fault: Mapped[dict[str, Any] | None]
    output: Mapped[str] = mapped_column(default="")
    extended: Mapped[bool] = mapped_column(default=False)
    """Whether it was sent, or gone back to, after the deadline under an extension."""
    missed_deadline: Mapped[datetime | None]
    """The entrant's deadline, if it was sent after that. So no later change makes a version late."""
    submitted_at: Mapped[datetime] = mapped_column(default=now)

    sender: Mapped[Person | None] = relationship()


class Choice(Base):
    """An upload or a revert. Of an entrant's accepted versions, the one that was chosen last plays."""

    __tablename__ = "choices"
    __table_args__ = NO_ID_TWICE

    id: Mapped[int] = mapped_column(primary_key=True)
    submission_id: Mapped[int] = mapped_column(ForeignKey("submissions.id", ondelete="CASCADE"), index=True)
    at: Mapped[datetime]
    for_grade: Mapped[bool]
    """Whether the window was open then, or staff made it. So no later change of dates takes it back."""

    submission: Mapped[Submission] = relationship()


class Practice(Base):
    """A test of some code against the class. It is no version, and no table counts it."""

    __tablename__ = "practices"
    __table_args__ = (_entrant_of_the_same_competition("fk_practices_entrant"), NO_ID_TWICE)

    id: Mapped[int] = mapped_column(primary_key=True)
    competition_id: Mapped[int] = mapped_column(ForeignKey("competitions.id"))
    entrant_id: Mapped[int] = mapped_column(index=True)
    digest: Mapped[str] = mapped_column(ForeignKey("archives.digest"))
    main: Mapped[str]
    games: Mapped[int | None]
    """How many were asked for, if any number was."""
    allowed_seconds: Mapped[float]
    renews_at: Mapped[datetime]
    """The end of the hour of the entrant's allowance that it counts towards."""
    status: Mapped[PracticeStatus] = mapped_column(default="queued", index=True)
    stopping: Mapped[bool] = mapped_column(default=False)
    attempts: Mapped[int] = mapped_column(default=0)
    """How often a server has taken it up. Only the latest may write."""
    heard_at: Mapped[datetime | None]
    progress: Mapped[float] = mapped_column(default=0.0)
    seconds: Mapped[float] = mapped_column(default=0.0)
    name: Mapped[str | None]
    version: Mapped[int | None]
    faults: Mapped[int] = mapped_column(default=0)
    note: Mapped[str | None]
    answer: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """The fields of `wire.practice.Answer`."""
    created_at: Mapped[datetime] = mapped_column(default=now)

    competition: Mapped[Competition] = relationship(viewonly=True)
    entrant: Mapped[Entrant] = relationship(viewonly=True)


class PracticeGame(Base):
    __tablename__ = "practice_games"
    __table_args__ = NO_ID_TWICE

    id: Mapped[int] = mapped_column(primary_key=True)
    practice_id: Mapped[int] = mapped_column(ForeignKey("practices.id", ondelete="CASCADE"), index=True)
    seat: Mapped[int]
    score: Mapped[float]
    version_score: Mapped[float | None]
    fault: Mapped[dict[str, Any] | None]
    output: Mapped[str]
    view: Mapped[bytes] = mapped_column(deferred=True)
    """The candidate's `SeatView`, as compressed JSON."""
