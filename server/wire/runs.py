"""Runs, and their games, standings and market."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, cast

from pydantic import Field
from rich.filesize import decimal

from agent_sdk.core.documents.story import MarketRows, Section
from agent_sdk.core.protocol.binding import Terms
from agent_sdk.core.text import count
from agent_sdk.tournament.standings import Standing
from server.wire.competitions import Limits, Sized
from server.wire.reply import Reply

RunStatus = Literal["queued", "running", "finished", "failed", "cancelled", "abandoned", "missed", "skipped"]


class RunRequest(Sized):
    """Where `games`, `minutes` and `opponents` are left out, the competition's own apply."""

    seed: int | None = Field(None, description="Mixed with the competition's secret key. Random by default.")
    final: bool = Field(
        False,
        description="Play the graded versions at ten times the usual size, after every upload's trial, for the grades.",
    )
    without: list[str] = Field([], max_length=1000, description="Logins whose entrants are left out.")
    unranked: bool = Field(False, description="Only staff see it, and it changes no table and no grade.")
    settings: dict[str, Any] = Field({}, description="For an unranked run: settings in place of the competition's.")


class RunInfo(Reply):
    id: int
    competition: str
    status: RunStatus
    note: str | None
    slot: datetime | None = Field(description="When the schedule called for it; null if staff did.")
    final: bool
    frozen: bool
    graded: bool = Field(False, description="Whether the grades come from it.")
    unranked: bool = Field(False, description="Only staff see such a run.")
    rerun_of: int | None = Field(None, description="The run that it plays again.")
    repeats_final: bool = Field(False, description="Whether that is a final, or a rerun of one.")
    dealing: str
    games: int = Field(0, description="Each, or passes: what repeats the run. With `minutes`, 0 until it finishes.")
    minutes: float | None = None
    opponents: int | None = None
    played: int
    total: int = Field(description="Games in the whole run; 0 until it starts, and a forecast while `minutes` last.")
    progress: float | None = Field(None, description="From 0 to 1. It counts the turns of live games in progress.")
    started_at: datetime | None
    ended_at: datetime | None

    @property
    def when(self) -> datetime | None:
        """The one time by which pages and commands know it. A finished run's is that of its standings."""
        return self.ended_at if self.status == "finished" else self.slot or self.started_at

    @property
    def marks(self) -> list[str]:
        """What sets it apart from an ordinary run."""
        marks = [mark for mark in ("final", "graded", "frozen", "unranked") if getattr(self, mark)]
        if self.rerun_of:
            marks.append(f"rerun of {'final ' if self.repeats_final and not self.final else ''}run {self.rerun_of}")
        return marks


class Usage(Reply):
    """What one agent took in one run."""

    games: int = 0
    seconds: float = Field(0, description="In all. For a live agent, with the network's time.")
    most_seconds: float | None = Field(None, description="In one game; null for a live agent, as are the next two.")
    most_cpu_seconds: float | None = None
    most_memory_mb: float | None = Field(None, description="In use, beyond what Python and its libraries came with.")

    def sentence(self, limits: Limits) -> str:
        told = f"The agent took {self.seconds:,.1f} s in {count(self.games, 'game')}."
        if self.most_seconds is None:
            return f"{told} That includes the network's time."
        return (
            f"{told} The most in one game was {self.most_cpu_seconds:.2f} s of CPU (limit {limits.cpu_seconds:g}), "
            f"{self.most_seconds:.2f} s in all (limit {limits.wall_seconds:g}) "
            f"and {self.most_memory_mb:,.0f} MB (limit {limits.memory_mb:,})."
        )


class RunQueued(RunInfo):
    notes: list[str] = Field([], description="What staff should know before they rely on it.")


class Entered(Reply):
    id: str
    name: str
    logins: list[str]
    version: int | None = Field(description="Null for a house bot, a live agent, and code that has been removed.")


class RunSetup(RunInfo):
    """All that decides a run's scores. Only staff see it."""

    game: Terms
    rules_version: int
    limits: Limits
    seed: str
    entrants: list[Entered] = Field(description="With any house bots. Empty until the run starts.")


class Estimate(Reply):
    """What a run would take, if it started now."""

    entrants: int = Field(description="Those who have entered, or else the whole roster; with any house bots.")
    games: int = Field(description="In the whole run. With `minutes`, the fewest possible until `seconds` is known.")
    minutes: float | None
    seconds: float | None = Field(None, description="Null until a run of this game has shown the rate.")
    disk_bytes: int | None = None

    def sentence(self, run: str = "A run") -> str:
        games = count(self.games, "game")
        if self.minutes:
            games = f"at least {games}, in {self.minutes:g} minutes" if self.seconds is None else f"about {games}"
        told = f"{run} of {count(self.entrants, 'entrant')} plays {games}."
        if self.seconds is None:
            return f"{told} Its time and disk can be told once a run has finished."
        disk = f" and {decimal(self.disk_bytes)} of disk" if self.disk_bytes else ""
        return f"{told} It takes about {_duration(self.seconds)}{disk}."


def _duration(seconds: float) -> str:
    if seconds >= 7200:
        return f"{seconds / 3600:,.1f} hours"
    return count(round(seconds / 60), "minute") if seconds >= 120 else count(max(1, round(seconds)), "second")


class RunDetail(RunInfo):
    standings: list[Standing] = Field(description="Empty unless the run has finished.")


@dataclass(frozen=True)
class Pooled(Standing):
    """A row of the overall table."""

    runs: int = 1
    """How many runs it pools."""
    new: bool = False
    """Whether this code wasn't in the run before the latest."""
    moved: int = 0
    """Places gained since the run before, if that is more than luck could do."""
    extra_games: int = 0
    """How many of its games are from extra deals."""

    @property
    def source(self) -> str:
        return count(self.runs, "run") + (" and extra deals" if self.extra_games else "")

    @property
    def legend(self) -> list[str]:
        """For this row, shown alone."""
        return legend_of([self])


def legend_of(rows: Sequence[Pooled]) -> list[str]:
    """What a reader of these rows of the overall table needs to be told, on a page or in a terminal."""
    legend = []
    if rows and rows[0].extra_games:
        legend.append(
            f"Extra deals gave each agent {rows[0].extra_games:,} of its {rows[0].games:,} games. The server plays "
            "them among the same agents in its spare time after a run, to tell close ones apart. They count only in "
            "the overall table, and in no run or grade."
        )
    if any(row.new for row in rows):
        legend.append('"new" marks code that joined in the latest run.')
    return legend


class Leaderboard(Reply):
    competition: str
    run: RunInfo | None = Field(description="The latest finished run, or the frozen one; null before the first.")
    standings: list[Standing]
    overall: list[Pooled] | None = Field(
        None,
        description="All games among the latest run's agents. Null if the competition is live or frozen.",
    )
    overall_runs: int = Field(0, description="How many runs that pools.")
    overall_extra_games: int = Field(0, description="How many of each agent's games in it are from extra deals.")


class AgainstBaseline(Reply):
    """An entrant beside a baseline, in the same deals."""

    baseline: str
    difference: float = Field(description="The entrant's mean less the baseline's.")
    margin: float | None = Field(description="Half the width of its 95% interval; null with only one deal.")
    verdict: Literal["beats", "too close", "loses", "too few games to tell"]


class GameInfo(Reply):
    id: int
    number: int
    seat: int | None = Field(description="The caller's; null for staff.")
    scores: list[float | None] = Field(description="By seat. Where hands are private, a student gets only their own.")
    faults: list[int | None] = Field(description="By seat, and null where the score is.")

    @property
    def score(self) -> float:
        return cast(float, self.scores[self.seat or 0])


class Point(Reply):
    run: int
    ended_at: datetime
    rank: int
    mean: float
    lead: float | None = Field(None, description="In this run alone.")
    version: int | None


class Opposition(Reply):
    id: str
    name: str
    games: int
    mean: float = Field(description="The agent's own, in the games that they shared.")
    their_mean: float


class AgentRecord(Reply):
    run: int = Field(description="The run that `standing`, `scores` and `against` are from; by default its latest.")
    standing: Standing
    history: list[Point] = Field(description="Oldest first.")
    scores: list[float] = Field(
        description="Of its games, in rising order; empty once the run is pruned. "
        "Where hands are private, only its owner and staff get them."
    )
    against: list[Opposition] = Field(description="Where hands are private, only staff get these.")
    pruned: bool = Field(False, description="Whether the run's games are gone, and `scores` and `against` with them.")


class RunMarket(Reply):
    """What the whole field paid or chose, in one run or in several. It names nobody."""

    competition: str
    run: int = Field(description="The newest of `runs`.")
    runs: list[int] = Field(description="The runs that the figures come from, newest first.")
    kind: str = Field(description="The kind of game, whose code can draw the rows.")
    deals: int = Field(description="How many deals the figures come from. In a round robin, a pass is one deal.")
    too_few_deals: bool = Field(description="Whether the figures may be mostly luck.")
    note: str = Field(description="How far to trust the figures, in words.")
    games: int = Field(description="How many games the figures come from. Of many games, they are a fixed sample.")
    played: int = Field(description="How many games the runs had.")
    rows: MarketRows = Field(description="Lists of flat rows, by name. The game decides which.")
    margins: MarketRows = Field(
        description="For each of `rows`, its labels and each figure's margin over deals; null if too few have it."
    )
    sections: list[Section] = Field(description="The main figures, as tables to read.")

    @property
    def which_runs(self) -> str:
        return f"run {self.run}" if len(self.runs) == 1 else f"{len(self.runs):,} runs up to run {self.run}"

    @property
    def source(self) -> str:
        sample = f"a fixed sample of {self.games:,} of " if self.games < self.played else ""
        return f"{count(self.deals, 'deal')} ({sample}{count(self.played, 'game')})"
