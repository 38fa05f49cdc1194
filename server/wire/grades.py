"""Staff's reports on a run. These show logins."""

from datetime import datetime
from typing import Literal

from pydantic import ConfigDict, Field

from agent_sdk.client.wire import Request
from agent_sdk.core.documents.sheets import to_csv
from server.wire.reply import Reply
from server.wire.rubric import MAX_POINTS
from server.wire.runs import Usage
from server.wire.submissions import GameFeedback


class FailingAgent(Reply):
    logins: list[str]
    agent: str
    version: int | None
    mean: float
    faults: int
    forfeited: bool = Field(description="It timed out in a whole deal, and didn't play the later ones.")
    example: GameFeedback | None


class Spender(Usage):
    logins: list[str]
    agent: str


class Overrun(Reply):
    """A scheduled run that was still going at the next slot."""

    run: int
    held_up_by: list[Spender] = Field(description="Agents that took several times the usual time, slowest first.")
    share: float = Field(description="Theirs, of all the agents' time.")

    def sentence(self) -> str:
        told = f"Run {self.run} overran its slot."
        if not self.held_up_by:
            return f"{told} No agent stands out, so give runs fewer games or more time."
        names = "; ".join(", ".join(each.logins) or each.agent for each in self.held_up_by)
        return f"{told} {self.share:.0%} of the agents' time went to: {names}. Lower the time limits, or time the runs."


class FailureReport(Reply):
    run: int | None
    failing: list[FailingAgent] = Field(description="Agents with faults, most first.")
    outliers: list[FailingAgent] = Field(description="Agents whose losses lie far below the field.")
    missing: list[str] = Field(description="Logins with no accepted submission, or absent from a live run.")
    usage: list[Spender] = Field([], description="Every entrant's time and memory, slowest first.")
    overrun: Overrun | None = Field(None, description="Of the run asked for, or else of the latest.")


AGAINST = ("difference", "margin", "verdict")


def against_column(baseline: str, part: str) -> str:
    return f"{baseline}_{part}"


class Grade(Reply):
    """The figures are null for someone who wasn't in the run.

    Each baseline adds the keys `NAME_difference`, `NAME_margin` and `NAME_verdict`.
    """

    model_config = ConfigDict(extra="allow")  # so that a row has a key for each of the gradebook's `columns`

    login: str
    agent: str | None = None
    version: int | None = None
    rank: int | None = None
    mean: float | None = None
    margin: float | None = None
    faults: int | None = None
    rank_low: int | None = None
    rank_high: int | None = None
    name: str = ""
    email: str = ""
    section: str = ""
    team: str | None = None
    lead: float | None = None
    submitted_at: datetime | None = Field(None, description="Of the version that played, in the competition's zone.")
    extended: bool | None = Field(None, description="Whether that version came under an extension.")
    run: int | None = None
    late_minutes: int | None = Field(None, description="How long after their own deadline that version was sent.")

    def verdict(self, baseline: str) -> str | None:
        return (self.model_extra or {}).get(against_column(baseline, "verdict"))


class Gradebook(Reply):
    run: int
    graded: bool = Field(False, description="Whether that is the graded run.")
    entrants: list[Grade]
    columns: list[str] = Field(list(Grade.model_fields), description="The order of the CSV's columns.")
    baselines: list[str] = Field([], description="The names of those that played in the run.")

    def csv(self) -> str:
        return to_csv(self.columns, self.document()["entrants"])


class FillRequest(Request):
    text: str = Field(description="A gradebook, as Canvas, Moodle or Brightspace exports it in CSV.")
    filename: str = Field("the gradebook", description="For messages.")
    column: str = Field(max_length=255, description="The title of the column to fill. It is added if it is new.")
    value: str | None = Field(
        None, max_length=255, description="mean, lead, rank or beats:BASELINE. Without it, the released points."
    )
    points: float | None = Field(
        None, gt=0, le=MAX_POINTS, description="What the column is out of, and what beating the baseline earns."
    )
    scale: str | None = Field(
        None, max_length=255, description="LOW:HIGH. LOW earns 0 and HIGH the points; values beyond are clipped."
    )
    too_close: Literal["pass", "fail"] | None = Field(
        None, description="For those too close to the baseline to call. Without it, they get no grade."
    )
    late_penalty: float | None = Field(
        None, ge=0, le=100, description="The percentage of their grade that a student loses for each day begun late."
    )


class Filled(Reply):
    run: int | None = Field(description="Null for released points.")
    column: str = Field(description="Its whole title.")
    filled: int = Field(description="How many cells.")
    not_played: list[str] = Field(
        description="Logins in the file that weren't in the run, or have no released grade. They get no row."
    )
    only_in_file: list[str]
    only_in_arena: list[str]
    notes: list[str]
    text: str = Field(description="The new file. Save it as UTF-8.")

    @property
    def source(self) -> str:
        return "the released grades" if self.run is None else f"run {self.run}"

    @property
    def absent(self) -> str:
        """A title for `not_played`."""
        return "No released grade, so left out" if self.run is None else "Didn't play, so left out"


class CodeFolder(Reply):
    folder: str = Field(description="The login; for a team, the first in the alphabet.")
    logins: list[str]
    version: int


class Copy(Reply):
    """An entrant whose code holds an agent that staff or the arena wrote."""

    folder: str
    kind: Literal["sample agent", "baseline"]
    of: str = Field(description="The sample agent's class, or the baseline's name.")


class CodeListing(Reply):
    run: int | None = Field(description="Null for the graded versions.")
    entrants: list[CodeFolder]
    same: list[list[str]] = Field(
        description="Groups of folders whose code is the same but for names, comments and layout."
    )
    copies: list[Copy] = Field([], description="Folders that hold a copy of a sample agent or of a baseline.")

    def sentences(self) -> list[str]:
        """One for each finding."""
        same = [f"These have the same code but for names, comments and layout: {', '.join(it)}." for it in self.same]
        return same + [f"{it.folder} has a copy of the {it.kind} {it.of}." for it in self.copies]
