"""An entrant's versions, and how they fared."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from agent_sdk.agents.faults import Fault
from agent_sdk.core.figures.digits import USUAL_DECIMALS
from agent_sdk.tournament.standings import Standing
from server.wire.competitions import (
    CompetitionInfo,
)
from server.wire.grading import Forecast, ReleasedGrade
from server.wire.reply import Reply
from server.wire.runs import AgainstBaseline, Pooled, RunInfo, Usage
from server.wire.times import how_late, time_in

Verdict = Literal["pending", "accepted", "rejected"]
MOVED_DURING_TRIAL = (
    "staff changed your team while this upload was on trial, so it stays with the entrant that you left, "
    "and doesn't play for you; send it again if your new team wants it"
)


class SubmissionInfo(Reply):
    version: int
    name: str | None = Field(description="The agent's, once a trial has loaded it.")
    verdict: Verdict
    playing: bool = Field(description="Whether the next run takes this version.")
    graded: bool = Field(False, description="Whether a final takes this version.")
    after_window: bool = Field(False, description="Whether it came after the entrant's window, and so isn't graded.")
    submitted_at: datetime
    late_minutes: int = Field(0, description="How long after the entrant's own deadline it was sent.")
    sent_by: str | None = Field(None, description="The login of who sent it, if that is known.")
    fault: Fault | None = Field(description="Why it was rejected.")
    output: str = Field(description="What it printed in a trial game.")

    def prospects(self, competition: CompetitionInfo) -> str:
        """Where it will play, once it is accepted or chosen again."""
        if stopped := competition.why_no_runs:
            return f"{stopped} This version is the one that a final plays." if self.graded else stopped
        at = f", at {time_in(competition.next_run, competition.timezone)}" if competition.next_run else ""
        return f"It plays from the next run on{at}."

    def chosen_again(self, competition: CompetitionInfo) -> str:
        told = f"Version {self.version} ({self.name}) is chosen for {competition.name}. {self.prospects(competition)}"
        return told if self.graded else f"{told} It isn't graded, since your time is up."

    def remarks(self) -> list[str]:
        """How it stands for the grade, where that differs from the usual."""
        if self.after_window:
            return ["not graded"]
        late = [how_late(self.late_minutes)] if self.late_minutes else []
        return [*(["graded" if self.graded else "not graded"] if self.graded != self.playing else []), *late]


class BaselineInfo(SubmissionInfo):
    id: str = Field(description="Its id in the standings.")


class GameFeedback(Reply):
    game: int = Field(description="The game's id, for `arena replay`.")
    seat: int
    fault: Fault | None
    output: str


class Status(Reply):
    competition: CompetitionInfo
    id: str = Field(description="The entrant's id in the standings.")
    in_play: bool = Field(True, description="False if its members are all withdrawn or gone. Then no version plays.")
    extension: datetime | None = Field(None, description="The entrant's own deadline, if staff have given it longer.")
    late_warning: str | None = Field(None, description="Set while an upload would be taken, but as late or ungraded.")
    versions: list[SubmissionInfo] = Field(description="Newest first.")
    run: RunInfo | None = Field(description="The run that the leaderboard shows.")
    entrants: int = Field(description="How many that run ranked, bots included.")
    standing: Standing | None = Field(description="Null if the entrant wasn't in that run.")
    overall: Pooled | None = Field(None, description="Its row in the overall table, if it has one.")
    overall_entrants: int = Field(0, description="How many that table ranks.")
    version_played: int | None
    baselines: list[AgainstBaseline] = Field([], description="In the table that `baselines_from` names.")
    baselines_from: Literal["run", "overall"] = Field(
        "run", description="The overall table if that has more games, or else the run that the leaderboard shows."
    )
    decimals: int = Field(USUAL_DECIMALS, description="How many it takes to show what the verdicts tell apart.")
    feedback: list[GameFeedback] = Field(description="From its first few games with a fault, then with output.")
    usage: Usage | None = Field(None, description="Its time and memory in that run.")
    grade: ReleasedGrade | None = Field(None, description="The student's own. Null until it is released.")
    forecast: Forecast | None = Field(None, description="Until then, if there is a rubric.")


class Library(Reply):
    name: str = Field(description="As pip knows it.")
    version: str
    trusted: bool = Field(description="Whether importing it costs an agent none of its time.")


class Libraries(Reply):
    python: str
    libraries: list[Library] = Field(description="All that are installed on the server, the trusted ones first.")
