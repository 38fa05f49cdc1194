"""Competitions: what staff set, and what everyone may see.

Each option is declared once, below. The flags, the forms, requests and replies, copying and the docs' table follow.
"""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from agent_sdk.client.wire import Request
from agent_sdk.core.protocol.binding import Terms
from agent_sdk.core.text import show
from agent_sdk.tournament.dealing import Dealing
from server.wire.materials import GameSource
from server.wire.option import Option, Typed, Word, is_none, options_of
from server.wire.reply import Reply
from server.wire.rubric import Rubric
from server.wire.times import read_time

Entry = Literal["live", "upload"]
HOURLY = "0 * * * *"
MAX_GAMES_EACH = 100_000
MAX_MINUTES = 10_080
MAX_OPPONENTS = 100_000
EXTRA_MINUTES = 15
MAX_WAITING_SECONDS = 86_400


class Limits(Request):
    turn_seconds: float = Field(10, gt=0, le=600, description="Live: how long one turn may take.")
    waiting_seconds: float = Field(
        300, gt=0, le=MAX_WAITING_SECONDS, description="Live: how long a run waits for one entrant, in all."
    )
    cpu_seconds: float = Field(1, gt=0, le=600, description="Upload: an agent's CPU time a game, imports included.")
    wall_seconds: float = Field(5, gt=0, le=600, description="Upload: an agent's own time a game.")
    memory_mb: int = Field(1024, ge=16, le=65_536, description="Upload: an agent's memory.")
    submissions_per_hour: int = Field(20, ge=1, le=10_000, description="Upload: for each entrant.")
    storage_mb: int = Field(500, ge=1, le=1_000_000, description="Upload: for an entrant's versions and practices.")
    practice_seconds: float = Field(
        45, ge=0, le=86_400, description="Upload: an entrant's CPU time an hour for practice; 0 turns it off."
    )

    def of_entry(self, entry: str) -> dict[str, float]:
        """A limit's description begins with the kind of entry that it holds for."""
        fields = type(self).model_fields
        return {key: value for key, value in self if (fields[key].description or "").lower().startswith(entry)}

    @model_validator(mode="before")
    @classmethod
    def _known(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"there is no limit {show(key)}; the limits are {', '.join(cls.model_fields)}")
        return given


class SizeOptions(BaseModel):
    """How much a run plays. A single run can be given these too."""

    games: Annotated[
        int | None,
        Field(ge=1, le=MAX_GAMES_EACH),
        Option(
            "Games each",
            "For each entrant in a run. In a round robin it counts passes.",
            metavar="N",
            usually="the game's own",
            docs="#the-size-of-a-run",
            copied="same format",
            column=True,
        ),
    ] = None
    minutes: Annotated[
        float | None,
        Field(gt=0, le=MAX_MINUTES),
        Option(
            "Or minutes",
            "In place of a count of games: play whole deals for this long, and at least two.",
            metavar="M",
            docs="#the-size-of-a-run",
            copied="same format",
            column=True,
        ),
    ] = None
    opponents: Annotated[
        int | None,
        Field(ge=1, le=MAX_OPPONENTS),
        Option(
            "Opponents",
            "In a round robin, how many others each entrant meets.",
            metavar="K",
            usually="everyone",
            docs="../rules/standings.md#round-robins",
            copied="same format",
            column=True,
        ),
    ] = None


class ChangeableOptions(SizeOptions):
    """A new option goes here. Students can read its value."""

    schedule: Annotated[
        str | None,
        Field(max_length=200),
        Option(
            "Schedule",
            "When runs start, as a cron line: minute, hour, day, month, weekday.",
            metavar="CRON",
            column=True,
        ),
    ] = HOURLY
    timezone: Annotated[
        str,
        Field(max_length=100),
        Option(
            "Time zone",
            "Of the schedule and all dates, such as America/New_York.",
            metavar="ZONE",
            docs="deadlines.md#times-and-zones",
            column=True,
        ),
    ] = "UTC"
    dealing: Annotated[
        Dealing | None,
        Option(
            "Dealing",
            "In duplicate, everyone meets the same luck.",
            usually="duplicate for uploads, else independent",
            docs="../rules/standings.md#dealing",
            copied="same entry",
            column=True,
        ),
    ] = None
    extra_minutes: Annotated[
        float | None,
        Field(ge=0, le=MAX_MINUTES),
        Option(
            "Extra deals",
            "The most minutes for extra deals after each run; 0 turns them off.",
            metavar="M",
            usually=f"{EXTRA_MINUTES} with a schedule, else 0",
            docs="../rules/standings.md#extra-deals",
            entry="upload",
        ),
    ] = None
    keep_days: Annotated[
        float | None,
        Field(ge=0, le=36_500),
        Option(
            "Keep games for",
            "Games are pruned once they are this many days old.",
            metavar="DAYS",
            usually="all are kept",
            docs="operations.md#disk-and-time",
        ),
    ] = None
    opens: Annotated[
        datetime | Literal["never"] | None,
        Option(
            "Opens",
            "Until then it is a draft, which only staff can see.",
            docs="#drafts",
            heading="Calendar",
            time="start",
            word=Word("never", "never_opens", "Keep it a draft", "Until you untick this, or give it a time to open"),
            empty="now",
            copied="never",
            column=True,
        ),
    ] = None
    deadline: Annotated[
        datetime | None,
        Option(
            "Deadline",
            "The end of uploads. It includes its minute, or its day.",
            docs="deadlines.md#the-deadline",
            heading="Calendar",
            time="end",
            copied="never",
            column=True,
        ),
    ] = None
    late_until: Annotated[
        datetime | None,
        Option(
            "Late until",
            "Uploads after the deadline are taken until then, as late.",
            docs="deadlines.md#late-uploads",
            heading="Calendar",
            time="end",
            entry="upload",
            copied="never",
            column=True,
        ),
    ] = None
    final_at: Annotated[
        datetime | Literal["deadline"] | None,
        Option(
            "Final at",
            "When the final starts by itself.",
            docs="deadlines.md#the-final",
            heading="Calendar",
            time="end",
            word=Word(
                "deadline",
                "final_at_deadline",
                "Play the final after the deadline",
                "Once every extension and late upload has ended",
            ),
            copied="never",
            column=True,
        ),
    ] = None
    keep_playing: Annotated[
        bool,
        Option(
            "Keep playing after the deadline",
            "Runs and uploads go on after the deadline, ungraded, and the final freezes nothing.",
            docs="deadlines.md#the-graded-version",
            heading="Calendar",
            entry="upload",
        ),
    ] = False
    release: Annotated[
        Literal["manual", "auto"],
        Option(
            "Release of grades",
            "With auto, the first release of grades follows the final by itself.",
            docs="grading.md#releases",
            heading="Calendar",
        ),
    ] = "manual"


class Options(ChangeableOptions):
    """With those that are fixed once a competition is created."""

    entry: Annotated[
        Entry,
        Option(
            "Entry",
            "Whether students keep their agents connected, or upload them for the server to play.",
            docs="sandbox.md#requirements",
            column=True,
        ),
    ] = "live"

    def typed(self) -> dict[str, Typed]:
        """Each option as one would write it. A request made of these changes nothing."""
        return {name: option.typed(getattr(self, name), self.timezone) for name, option in OPTIONS.items()}


OPTIONS = {option.name: option for option in options_of(Options)}
CHANGEABLE = {name: OPTIONS[name] for name in ChangeableOptions.model_fields}


class Sized(SizeOptions, Request):
    """The base of the requests that have options. They take each one as people type it."""

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, given: Any, info: ValidationInfo) -> Any:
        return OPTIONS[info.field_name].read(given) if info.field_name in OPTIONS else given

    @field_validator("minutes")
    @classmethod
    def _one_size(cls, minutes: float | None, info: ValidationInfo) -> float | None:
        if minutes and info.data.get("games"):
            raise ValueError("give games or minutes, not both")
        return minutes


class CompetitionChange(ChangeableOptions, Sized):
    """Only the fields that are sent change. So do only the settings and limits that are named."""

    settings: dict[str, Any] = Field({}, description="The game's; `arena game show` lists them.")
    limits: Limits = Limits()
    closed: bool = False


class NewCompetition(Options, CompetitionChange):
    name: str
    game: str | None = Field(None, max_length=255, description="A game's id, or the name of the file in `game_file`.")
    like: str | None = Field(None, description="In place of `game`: a competition to copy all else from but dates.")
    game_file: str | None = Field(None, description="The text of a game file.")


class CompetitionInfo(Options, Reply):
    name: str
    game: Terms
    # These three options are given as they work out, and so are never null.
    games: int = Field(description="Not used if `minutes` is set.")
    dealing: Dealing
    extra_minutes: float = Field(0, description="The most time for extra deals after each run.")
    limits: Limits
    next_run: datetime | None = Field(description="The schedule's next time, if it will bring a run.")
    frozen: bool = Field(False, description="Whether the leaderboard is frozen, which stops the schedule.")
    final_is_next: bool = Field(False, description="Whether a final will freeze it before the schedule's next time.")
    planned_final_begun: bool = Field(False, description="Whether the first final that `final_at` calls for has.")
    rubric: Rubric | None = None
    closed: bool
    format: str | None = Field(None, description="`tables`, or `round-robin`, in which `games` counts passes.")
    game_source: GameSource | None = Field(None, description="Null for a built-in game.")
    has_handout: bool = False
    own_starter: bool = Field(False, description="Whether staff have attached a starter.")
    problem: str | None = Field(None, description="Why it can't be played, if its game has been removed.")

    @property
    def why_no_runs(self) -> str | None:
        """A sentence, if the competition's ordinary runs have stopped."""
        if self.problem:
            return f"No more runs for now: {self.problem}."
        if self.closed:
            return "The competition is closed, so no run is scheduled."
        if self.frozen:
            return "The leaderboard is frozen, so no run is scheduled."
        return "The final is next, and no run is scheduled after it." if self.final_is_next else None


class CompetitionSaved(CompetitionInfo):
    notes: list[str] = Field([], description="What the new dates do, where that may surprise.")


class ExtensionRequest(Request):
    login: str | None = Field(
        None, max_length=254, description="A student's login. An entrant's id stands for all its members."
    )
    logins: list[str] = Field([], max_length=10_000, description="Several of these.")
    section: str | None = Field(None, max_length=200, description="All students of a section of the roster.")
    until: datetime | None = Field(description="In the competition's zone if it has no offset. Null removes it.")

    @field_validator("until", mode="before")
    @classmethod
    def _readable(cls, given: Any) -> Any:
        return None if is_none(given) else read_time(given, "end")


class ExtensionInfo(Reply):
    id: str = Field(description="The entrant's id in the standings.")
    logins: list[str] = Field(description="All who may submit under it: the whole team.")
    holders: list[str] = Field(description="Whose it is. It goes with them if they change teams.")
    until: datetime | None = Field(description="Null once it is removed.")
    open: bool = Field(description="Whether it has yet to end, and ends after the deadline.")


class Extended(ExtensionInfo):
    """For several students, `id` is that of the first one's entrant."""

    notes: list[str] = Field(description="What was done, and anything that stands in its way.")
