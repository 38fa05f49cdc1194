"""The tables. A change here needs a migration."""

from datetime import UTC, datetime
from typing import Any, ClassVar, Literal

from sqlalchemy import (
    JSON,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    LargeBinary,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, column_property, mapped_column, relationship

from server.wire.competitions import EXTRA_MINUTES, Entry
from server.wire.invitations import LetterStatus
from server.wire.people import Role, role_of
from server.wire.practice import PracticeStatus
from server.wire.runs import RunStatus
from server.wire.submissions import Verdict
from server.wire.upkeep import JobKind, JobStatus

SignInKind = Literal["browser", "computer"]
ACTIVE: tuple[RunStatus, ...] = ("queued", "running")


def now() -> datetime:
    return datetime.now(UTC)


class UtcTime(TypeDecorator[datetime]):
    """SQLite keeps no time zone, so both databases hold plain UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        bytes: LargeBinary,
        datetime: UtcTime,
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON,
        Entry: Text,
        RunStatus: Text,
        Verdict: Text,
        JobKind: Text,
        JobStatus: Text,
        LetterStatus: Text,
        PracticeStatus: Text,
        SignInKind: Text,
    }


_NO_ID_TWICE = {"sqlite_autoincrement": True}
"""Or SQLite would give a deleted row's id to the next, and with it whatever still refers to that id."""


def _entrant_of_the_same_competition(name: str) -> ForeignKeyConstraint:
    return ForeignKeyConstraint(["competition_id", "entrant_id"], ["entrants.competition_id", "entrants.id"], name)


class RosterTeam(Base):
    """A template for competitions' teams. Nothing is looked up through it at play time."""

    __tablename__ = "roster_teams"
    __table_args__ = _NO_ID_TWICE

    id: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(unique=True)
    """Its copies take this as their public id."""
    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)


class Person(Base):
    __tablename__ = "people"
    __table_args__ = (Index("ix_people_campus_account", "campus_issuer", "campus_subject", unique=True), _NO_ID_TWICE)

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
    def usual_key(self) -> str | None:
        """Their public id in a competition that has the roster's teams."""
        return self.roster_team.key if self.roster_team else self.key


class Entrant(Base):
    """One student, a team or a baseline, in one competition."""

    __tablename__ = "entrants"
    __table_args__ = (
        *(UniqueConstraint("competition_id", column) for column in ("id", "key", "folded_team", "owner_id")),
        _NO_ID_TWICE,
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

    competition: Mapped["Competition"] = relationship(viewonly=True)
    person: Mapped[Person] = relationship(viewonly=True)
    entrant: Mapped[Entrant] = relationship(viewonly=True, lazy="joined")


class SignIn(Base):
    """A browser's session, or a computer's own token."""

    __tablename__ = "sign_ins"
    __table_args__ = _NO_ID_TWICE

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
    __table_args__ = _NO_ID_TWICE

    id: Mapped[int] = mapped_column(primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id", ondelete="CASCADE"), unique=True)
    status: Mapped[LetterStatus] = mapped_column(default="waiting")
    reason: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[datetime] = mapped_column(default=now)
    due_at: Mapped[datetime] = mapped_column(default=now)


class Competition(Base):
    __tablename__ = "competitions"
    __table_args__ = _NO_ID_TWICE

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
    """This and `final_time` plan the final. Both are cleared when it is queued."""
    keep_days: Mapped[float | None]
    """Its games are pruned by themselves once they are this old."""
    extra_minutes_given: Mapped[float | None]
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
    def opens(self) -> datetime | str | None:
        return (self.opens_at or "never") if self.draft else None

    @property
    def final_at(self) -> datetime | str | None:
        return "deadline" if self.final_at_deadline else self.final_time

    @property
    def extra_minutes(self) -> float:
        """The most time for extra deals after each run."""
        if self.extra_minutes_given is not None:
            return self.extra_minutes_given
        return EXTRA_MINUTES if self.schedule and self.entry == "upload" else 0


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
        _NO_ID_TWICE,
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
    chosen_at: Mapped[datetime] = mapped_column(default=now)
    """The accepted version with the latest of these plays. Going back to a version renews it."""

    sender: Mapped[Person | None] = relationship()


class Practice(Base):
    """A test of some code against the class. It is no version, and no table counts it."""

    __tablename__ = "practices"
    __table_args__ = (_entrant_of_the_same_competition("fk_practices_entrant"), _NO_ID_TWICE)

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
    __table_args__ = _NO_ID_TWICE

    id: Mapped[int] = mapped_column(primary_key=True)
    practice_id: Mapped[int] = mapped_column(ForeignKey("practices.id", ondelete="CASCADE"), index=True)
    seat: Mapped[int]
    score: Mapped[float]
    version_score: Mapped[float | None]
    fault: Mapped[dict[str, Any] | None]
    output: Mapped[str]
    view: Mapped[bytes] = mapped_column(deferred=True)
    """The candidate's `SeatView`, as compressed JSON."""


_FROZEN = text("frozen")


class Run(Base):
    """A tournament, or a slot in which none was played. It keeps its own copy of what staff may change later."""

    __tablename__ = "runs"
    __table_args__ = (
        UniqueConstraint("competition_id", "slot"),
        Index(None, "competition_id", "id"),
        Index(None, "status", "competition_id", "frozen", "id"),
        Index("ix_runs_one_frozen", "competition_id", unique=True, sqlite_where=_FROZEN, postgresql_where=_FROZEN),
        _NO_ID_TWICE,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    competition_id: Mapped[int] = mapped_column(ForeignKey("competitions.id"))
    slot: Mapped[datetime | None]
    status: Mapped[RunStatus]
    note: Mapped[str | None]
    final: Mapped[bool] = mapped_column(default=False)
    frozen: Mapped[bool] = mapped_column(default=False)
    aside: Mapped[bool] = mapped_column(default=False)
    """It repeats a run older than the latest, so the leaderboard shows it only if it is frozen there."""
    unranked: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Only staff see it, and no table counts it. The runs of a draft become so when it opens."""
    seed: Mapped[str]
    terms: Mapped[dict[str, Any]]
    rules_version: Mapped[int]
    dealing: Mapped[str]
    games: Mapped[int]
    minutes: Mapped[float | None]
    opponents: Mapped[int | None]
    limits: Mapped[dict[str, Any]]
    rerun_of: Mapped[int | None]
    """The run whose entrants, versions, seed and count it takes."""
    left_out: Mapped[list[Any]] = mapped_column(default=list)
    deal_games: Mapped[list[Any] | None] = mapped_column(deferred=True)
    """How many games of each entrant lie behind each of its `Place.deal_leads`."""
    played: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    seconds: Mapped[float | None]
    """How long it has been played, without any time that it spent waiting for a server."""
    progress: Mapped[float | None]
    """The share that is played, games in progress included."""
    usage: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    """What each entrant took, by its position, as the fields of `wire.runs.Usage`."""
    lease: Mapped[str | None]
    lease_until: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    progressed_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]

    competition: Mapped[Competition] = relationship()


class Place(Base):
    """A position in a run's field. Its row of the standings is filled in when the run finishes."""

    __tablename__ = "places"
    __table_args__ = (Index(None, "key", "run_id"),)

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    entrant_id: Mapped[int | None] = mapped_column(ForeignKey("entrants.id"))
    submission_id: Mapped[int | None] = mapped_column(ForeignKey("submissions.id"))
    key: Mapped[str]
    name: Mapped[str]
    bot: Mapped[bool]
    baseline: Mapped[bool] = mapped_column(default=False)
    logins: Mapped[list[Any]] = mapped_column(default=list)
    """Who made up the entrant then, so that a later change of team changes no grade."""
    forfeits_from: Mapped[int | None]
    """The number of the first game that it doesn't play, having timed out in a whole deal."""
    rank: Mapped[int | None]
    mean: Mapped[float | None]
    lead: Mapped[float | None]
    margin: Mapped[float | None]
    games: Mapped[int | None]
    faults: Mapped[int | None]
    too_close: Mapped[bool | None]
    rank_low: Mapped[int | None]
    rank_high: Mapped[int | None]
    deal_leads: Mapped[bytes | None] = mapped_column(deferred=True)
    """Its lead in each deal, or batch of deals, as little-endian doubles."""


class OverallTable(Base):
    """The scores of all games among the agents of a competition's latest run."""

    __tablename__ = "overall_tables"

    competition_id: Mapped[int] = mapped_column(ForeignKey("competitions.id"), primary_key=True)
    field: Mapped[str]
    """A digest of the agents' code, the settings and the rules."""
    first_run_id: Mapped[int]
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"))
    """The latest. Its places say whose each column of the scores is."""
    runs: Mapped[int]
    extra_games: Mapped[int]
    """For each agent."""
    extra_seconds: Mapped[float]
    """Spent on extra deals since the latest run."""
    scores: Mapped[bytes] = mapped_column(deferred=True)
    ranks_before: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """By key: the rank and the range in the table as it was before the latest run."""
    newcomers: Mapped[list[Any]] = mapped_column(default=list)
    """The keys of those whose code first played in the latest run."""


class StoredGame(Base):
    __tablename__ = "games"
    __table_args__ = (UniqueConstraint("run_id", "number"), _NO_ID_TWICE)

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"))
    number: Mapped[int]
    seats: Mapped[list[Any]]
    """For each seat: its position in the field, score, count of faults, and whether it timed out."""
    record: Mapped[bytes] = mapped_column(deferred=True)
    """Compressed JSON, less the game's spec, which the run holds."""


class PackedDeal(Base):
    """The seats of games in a row, one game for each entrant, from the later part of a run by the clock."""

    __tablename__ = "packed_deals"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"), primary_key=True)
    start: Mapped[int] = mapped_column(primary_key=True)
    """The number of the first."""
    games: Mapped[int]
    seats: Mapped[bytes]


class Feedback(Base):
    """A fault or printed output from one game, for its owner and staff."""

    __tablename__ = "feedback"
    __table_args__ = (Index(None, "run_id", "position"),)

    game_id: Mapped[int] = mapped_column(ForeignKey("games.id"), primary_key=True)
    seat: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"))
    position: Mapped[int]
    fault: Mapped[dict[str, Any] | None]
    output: Mapped[str]


class StaffAction(Base):
    __tablename__ = "staff_actions"
    __table_args__ = _NO_ID_TWICE

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=now)
    login: Mapped[str]
    action: Mapped[str]


class Job(Base):
    """A backup, prune, erasure or deletion. It names no student, since it outlasts an erasure."""

    __tablename__ = "jobs"
    __table_args__ = _NO_ID_TWICE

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
