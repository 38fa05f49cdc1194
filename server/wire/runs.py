"""Runs, their games and their standings."""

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


class Leaderboard(Reply):
    competition: str
    run: RunInfo | None = Field(description="The latest finished run, or the frozen one; null before the first.")
    standings: list[Standing]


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
