"""Runs, their games and their standings."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from agent_sdk.client.wire import Request
from agent_sdk.tournament.standings import Standing
from server.wire.competitions import (
    MAX_GAMES_EACH,
)
from server.wire.reply import Reply

RunStatus = Literal["queued", "running", "finished", "failed", "cancelled", "abandoned", "missed", "skipped"]


class RunRequest(Request):
    seed: int | None = Field(None, description="Mixed with the competition's secret key. Random by default.")
    games: int | None = Field(None, ge=1, le=MAX_GAMES_EACH, description="In place of the competition's count.")
    final: bool = Field(False, description="Freeze the leaderboard at this run when it finishes.")
    without: list[str] = Field([], max_length=1000, description="Logins whose entrants are left out.")


class RunInfo(Reply):
    id: int
    competition: str
    status: RunStatus
    note: str | None
    slot: datetime | None = Field(description="When the schedule called for it; null if staff did.")
    final: bool
    frozen: bool
    dealing: str
    played: int
    total: int = Field(description="Games in the whole run; 0 until it starts.")
    started_at: datetime | None
    ended_at: datetime | None


class RunDetail(RunInfo):
    standings: list[Standing] = Field(description="Empty unless the run has finished.")


@dataclass(frozen=True)
class Pooled(Standing):
    """A row of the overall table. It is ranked by lead, since versions have met different luck."""

    runs: int = 1
    """How many runs it pools."""
    new: bool = False
    """Whether this version has only just begun to play."""
    moved: int = 0
    """Places gained since the run before, if that is more than luck could do."""


class Leaderboard(Reply):
    competition: str
    run: RunInfo | None = Field(description="The latest finished run, or the frozen one; null before the first.")
    standings: list[Standing]
    overall: list[Pooled] | None = Field(
        None, description="Recent runs pooled. Null for a live competition, and while the leaderboard is frozen."
    )
    overall_runs: int = Field(0, description="How many runs that pools: the latest with today's settings.")


class GameInfo(Reply):
    id: int
    number: int
    seat: int | None = Field(description="The caller's; null for staff.")
    scores: list[float]
    faults: list[int]

    @property
    def score(self) -> float:
        return self.scores[self.seat or 0]


class Point(Reply):
    run: int
    ended_at: datetime
    rank: int
    mean: float
    lead: float | None = Field(None, description="In the overall table after this run; else in the run itself.")
    version: int | None


class Opposition(Reply):
    id: str
    name: str
    games: int
    mean: float = Field(description="The agent's own, in the games that they shared.")
    their_mean: float


class AgentRecord(Reply):
    run: int = Field(description="Its latest finished run, which `standing`, `scores` and `against` are from.")
    standing: Standing
    history: list[Point] = Field(description="Oldest first.")
    scores: list[float] = Field(description="Of its games, in rising order; empty once the run is pruned.")
    against: list[Opposition]
