"""Practices: a student's unranked tests against the class."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from agent_sdk.agents.faults import Fault
from agent_sdk.core.documents.story import format_cell
from agent_sdk.core.figures.digits import clear_gap, decimals_apart
from agent_sdk.core.figures.intervals import TOO_FEW
from agent_sdk.core.text import count
from agent_sdk.tournament.change import Verdict
from server.wire.reply import Reply
from server.wire.runs import AgainstBaseline
from server.wire.times import time_in

PracticeStatus = Literal["queued", "running", "finished", "failed"]
MAX_PRACTICE_GAMES = 10_000


class Allowance(Reply):
    """An entrant's CPU time for practice. Its hour begins with the first practice."""

    seconds: float = Field(description="For each hour; 0 where practice is turned off.")
    left: float
    renews_at: datetime | None = Field(description="Null while none of it is spent.")

    def sentence(self, zone: str) -> str:
        if not self.seconds:
            return "Practice is turned off in this competition."
        if self.renews_at is None:
            return f"You have {self.seconds:g} seconds of practice an hour."
        return (
            f"You have {self.left:.3g} of your {self.seconds:g} seconds of practice left. "
            f"They renew at {time_in(self.renews_at, zone)}."
        )


class Answer(Reply):
    """Each figure is null until the practice has ended. A margin is half the width of a 95% interval."""

    games: int = Field(0, description="How many of the candidate's the figures rest on. The version played as many.")
    mean: float | None = None
    version_mean: float | None = Field(None, description="Null, like all that compares the two, without a version.")
    difference: float | None = Field(None, description="The candidate's mean less the version's.")
    margin: float | None = None
    verdict: Verdict | None = Field(None, description="The first is the version, and the second is the candidate.")
    lead: float | None = Field(None, description="The candidate's mean less the median agent's.")
    lead_margin: float | None = None
    lead_change: float | None = None
    lead_change_margin: float | None = None
    rank_low: int | None = Field(None, description="The best rank that the candidate could well have.")
    rank_high: int | None = None
    entrants: int | None = Field(None, description="The size of the field, with the candidate and any bots.")
    baselines: list[AgainstBaseline] = Field(default_factory=list)
    broken: bool = Field(False, description="Whether the file doesn't run. Then there are no figures, and no cost.")
    games_so_far: int | None = Field(None, description="The candidate's, while it plays.")
    margin_so_far: float | None = Field(
        None, description="While it plays: of the difference, or without a version of the candidate's mean."
    )

    @model_validator(mode="after")
    def _no_verdict_without_a_margin(self) -> Self:
        """Answers stored by 1.2.0 call that too close."""
        if self.verdict and self.margin is None:
            self.verdict = TOO_FEW
        for each in self.baselines:
            if each.margin is None:
                each.verdict = TOO_FEW
        return self

    @property
    def decimals(self) -> int:
        gaps = [(self.difference, self.margin), (self.lead_change, self.lead_change_margin)]
        gaps += [(self.lead, self.lead_margin), *((each.difference, each.margin) for each in self.baselines)]
        return decimals_apart(pair for gap in gaps for pair in clear_gap(*gap))


class PracticeGameInfo(Reply):
    id: str = Field(description="For `arena replay`.")
    seat: int
    score: float
    version_score: float | None = Field(description="In the same hand.")
    fault: Fault | None = Field(description="The candidate's first.")
    output: str


class PracticeInfo(Answer):
    id: int
    competition: str
    name: str | None = Field(description="The candidate's, once it has played.")
    version: int | None = Field(description="The playing version that it is measured against.")
    status: PracticeStatus
    progress: float = Field(description="The share that is played.")
    ask_again_in: int = Field(description="Seconds, while it goes. It is longer when the answer is far off.")
    note: str | None = Field(description="Why it failed or ended early.")
    seconds: float = Field(description="The CPU time that it has cost, and any time that agents slept.")
    faults: int = Field(description="The candidate's.")
    created_at: datetime

    @property
    def going(self) -> bool:
        return self.status in ("queued", "running")

    @property
    def so_far(self) -> str | None:
        """Without the difference: whoever stopped as soon as that looked good would often prove mere luck."""
        if not self.games_so_far:
            return None
        games = count(self.games_so_far, "game")
        if self.margin_so_far is None:
            return f"{games} so far"
        return f"{games}, margin \N{PLUS-MINUS SIGN}{format_cell(self.margin_so_far)} so far"

    @property
    def worth_submitting(self) -> bool:
        """A fault in its trial would reject it."""
        return self.mean is not None and not self.faults

    @property
    def ranks(self) -> str | None:
        ends = "\N{EN DASH}".join(dict.fromkeys(map(str, (self.rank_low, self.rank_high))))
        return None if self.rank_low is None else f"{ends} of {self.entrants}"

    @property
    def outcome(self) -> str:
        """The verdict or the status, in a few words."""
        if self.broken:
            return "the file doesn't run"
        if self.mean is None:
            return "no answer" if self.status == "finished" else self.status
        if self.verdict is None:
            return "played alone"
        if self.verdict == TOO_FEW:
            return TOO_FEW
        if self.verdict == "too close to call":
            same = self.difference == 0 and not self.margin
            return f"the same as version {self.version}" if same else "too close to call"
        return f"{'better' if self.verdict == 'the second is better' else 'worse'} than version {self.version}"

    @property
    def basis(self) -> str:
        both = "" if self.version is None else f", and version {self.version} played the same hands"
        return f"It played {count(self.games, 'game')} against today's class{both}."


class PracticeDetail(PracticeInfo):
    kept: list[PracticeGameInfo] = Field(description="Games with a fault, and then the worst.")
    submitted_as: int | None = Field(None, description="The newest version with these very files, unless rejected.")
    why_no_upload: str | None = Field(None, description="Why the caller can't submit them now.")
    allowance: Allowance


class PracticeList(Reply):
    allowance: Allowance
    practices: list[PracticeInfo] = Field(description="Newest first.")
