"""Runs, and what they leave."""

from datetime import datetime
from typing import Any

from sqlalchemy import (
    ForeignKey,
    Index,
    UniqueConstraint,
    false,
    text,
)
from sqlalchemy.orm import Mapped, mapped_column, relationship

from server.store.models.base import NO_ID_TWICE, Base, now
from server.store.models.competitions import Competition
from server.wire.runs import RunStatus

ACTIVE: tuple[RunStatus, ...] = ("queued", "running")
_FROZEN, _GRADED = text("frozen"), text("graded")


class Run(Base):
    """A tournament, or a slot in which none was played. It keeps its own copy of what staff may change later."""

    __tablename__ = "runs"
    __table_args__ = (
        UniqueConstraint("competition_id", "slot"),
        Index(None, "competition_id", "id"),
        Index(None, "status", "competition_id", "frozen", "id"),
        Index("ix_runs_one_frozen", "competition_id", unique=True, sqlite_where=_FROZEN, postgresql_where=_FROZEN),
        Index("ix_runs_one_graded", "competition_id", unique=True, sqlite_where=_GRADED, postgresql_where=_GRADED),
        NO_ID_TWICE,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    competition_id: Mapped[int] = mapped_column(ForeignKey("competitions.id"))
    slot: Mapped[datetime | None]
    status: Mapped[RunStatus]
    note: Mapped[str | None]
    final: Mapped[bool] = mapped_column(default=False)
    frozen: Mapped[bool] = mapped_column(default=False)
    graded: Mapped[bool] = mapped_column(default=False, server_default=false())
    """The draft grades come from it."""
    aside: Mapped[bool] = mapped_column(default=False)
    """It plays older versions than today's runs, so the leaderboard shows it only if it is frozen there."""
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
    """How many games of each entrant lie behind each of its `Participant.deal_leads`."""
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


class Participant(Base):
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
    __table_args__ = (UniqueConstraint("run_id", "number"), NO_ID_TWICE)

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
