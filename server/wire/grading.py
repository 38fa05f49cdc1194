"""Draft grades, marks and releases."""

from datetime import datetime
from typing import Self

from pydantic import Field

from agent_sdk.client.wire import Request
from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.core.text import count
from server.wire.reply import Reply
from server.wire.rubric import MAX_POINTS, Earned, Marked, Part

MAX_COMMENT = 2000


def points_text(points: float | None) -> str:
    return "no grade" if points is None else f"{points:z.10g}"


class PartGrade(Reply):
    name: str
    points: float | None = Field(description="Null if it isn't marked, or the run can't decide it.")
    out_of: float
    reason: str = Field(description="For a marked part, the marker's comment.")
    marked: bool = Field(description="Whether staff give its points.")

    @classmethod
    def of(cls, part: Part, earned: Earned) -> Self:
        marked = isinstance(part, Marked)
        return cls(name=part.name, points=earned.points, out_of=part.points, reason=earned.reason, marked=marked)


def parts_section(title: str, parts: list[PartGrade], notes: list[str]) -> Section:
    rows: list[list[Cell]] = [
        [part.name, f"{'-' if part.points is None else points_text(part.points)} of {part.out_of:g}", part.reason]
        for part in parts
    ]
    return Section(title, ["Part", "Points", "Why"], rows, notes)


class Assessment(Reply):
    """One student's points, and all that they follow from."""

    points: float | None = Field(description="Null while a part is undecided, and where there is no rubric.")
    parts: list[PartGrade]
    version: int | None = Field(description="The one that played in the graded run.")
    late_days: int
    late_percent: float = Field(description="How much of the parts' sum the lateness takes.")
    override: str | None = Field(description="If an instructor set the points, their reason.")

    def adjustments(self) -> list[str]:
        """Why the points aren't the sum of the parts."""
        if self.override is not None:
            return [f"An instructor set this grade: {self.override}"]
        late = f"It was {count(self.late_days, 'day')} late, which takes {self.late_percent:g}%."
        return [late] if self.late_percent else []


class ReleasedGrade(Assessment):
    points: float
    out_of: float
    run: int
    released_at: datetime

    def section(self) -> Section:
        source = f"It comes from run {self.run}" + (f", with version {self.version}." if self.version else ".")
        title = f"Grade: {points_text(self.points)} of {self.out_of:g}"
        return parts_section(title, self.parts, [*self.adjustments(), source])


class Forecast(Reply):
    """What a rubric's parts would give on today's table. It is no grade."""

    source: str = Field(description="The table: the overall one, or a run.")
    parts: list[PartGrade]

    def section(self) -> Section:
        note = f"This is no grade. It is what {self.source} would give you, and only the graded run counts."
        return parts_section("What you would earn today", self.parts, [note])


class DraftRow(Assessment):
    login: str
    name: str
    notes: list[str] = Field(description="What staff should know, such as why it has no points.")
    released_points: float | None = None
    change: str | None = Field(None, description="How it differs from what was released. Null if it doesn't.")


class DraftGrades(Reply):
    competition: str
    run: int | None = Field(description="The graded run. Null until there is one.")
    out_of: float | None = Field(description="Null without a rubric.")
    rows: list[DraftRow]
    notes: list[str] = Field(description="What stands in the way of a release, or may yet change the draft.")


class NewMark(Request):
    login: str = Field(max_length=254, description="The mark goes to their whole team.")
    part: str = Field(max_length=200)
    points: float | None = Field(ge=0, le=MAX_POINTS, description="Null takes the mark away.")
    comment: str = Field("", max_length=MAX_COMMENT, description="The students read it, once it is released.")


class NewMarks(Request):
    marks: list[NewMark] = Field(min_length=1, max_length=20_000)


class NewOverride(Request):
    login: str = Field(max_length=254)
    points: float | None = Field(ge=0, le=MAX_POINTS, description="The whole grade. Null takes the override away.")
    why: str = Field("", max_length=MAX_COMMENT, description="The student reads it, once it is released.")


class Noted(Reply):
    notes: list[str] = Field(description="What was done, and then what follows from it.")


class ReleaseRequest(Request):
    logins: list[str] = Field([], max_length=20_000, description="Only these. Empty for everyone.")


class Released(Noted):
    released: list[str] = Field(description="The logins whose released grade is new, or changed.")
    left_out: list[str] = Field(description="The logins that have no points in the draft.")
