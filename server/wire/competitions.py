"""Competitions: what staff set, and what everyone may see."""

from datetime import datetime
from typing import Any, Literal

from pydantic import (
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from agent_sdk.client.wire import Request
from agent_sdk.core.game import Terms
from agent_sdk.core.text import show
from agent_sdk.tournament.dealing import Dealing
from server.wire.materials import GameSource
from server.wire.reply import Reply
from server.wire.rubric import Rubric
from server.wire.times import read_deadline, read_moment

Entry = Literal["live", "upload"]
Release = Literal["manual", "auto"]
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
        45, ge=0, le=86_400, description="Upload: an entrant's worker time an hour for practice; 0 turns it off."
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


class Sized(Request):
    """How much a run plays."""

    games: int | None = Field(None, ge=1, le=MAX_GAMES_EACH, description="Each; passes, in a round robin.")
    minutes: float | None = Field(
        None, gt=0, le=MAX_MINUTES, description="In place of `games`: whole deals for this long, and at least two."
    )
    opponents: int | None = Field(
        None, ge=1, le=MAX_OPPONENTS, description="In a round robin: how many others each meets. Null for all."
    )

    @field_validator("minutes")
    @classmethod
    def _one_size(cls, minutes: float | None, info: ValidationInfo) -> float | None:
        if minutes and info.data.get("games"):
            raise ValueError("give games or minutes, not both")
        return minutes


class CompetitionChange(Sized):
    """Only the fields that are sent change. So do only the settings and limits that are named."""

    settings: dict[str, Any] = Field({}, description="The game's; `arena game show` lists them.")
    schedule: str | None = Field(HOURLY, max_length=200, description="A cron line, or null or `none` for no schedule.")
    timezone: str = Field("UTC", max_length=100)
    dealing: Dealing | None = None
    limits: Limits = Limits()
    deadline: datetime | None = Field(
        None, description="For submissions; in `timezone` if it has no offset. It includes its minute, or its day."
    )
    opens: datetime | Literal["never"] | None = Field(
        None, description="Until then it is a draft, which only staff can see, enter and run. Null or `now` opens it."
    )
    late_until: datetime | None = Field(None, description="Uploads after the deadline are taken until then, as late.")
    final_at: datetime | Literal["deadline"] | None = Field(
        None, description="When the final starts by itself; `deadline` waits for every extension and late upload."
    )
    keep_playing: bool = Field(
        False, description="Runs and uploads go on after the deadline, ungraded, and the final freezes nothing."
    )
    release: Release = Field("manual", description="With `auto`, the first release of grades follows the final.")
    closed: bool = False
    keep_days: float | None = Field(None, ge=0, le=36_500, description="Prune games older than this. Null keeps all.")
    extra_minutes: float | None = Field(
        None,
        ge=0,
        le=MAX_MINUTES,
        description="The most for extra deals after each run. Null is 15 with a schedule, else 0.",
    )

    @field_validator("deadline", "late_until", mode="before")
    @classmethod
    def _readable(cls, given: Any) -> Any:
        return read_deadline(given)

    @field_validator("opens", mode="before")
    @classmethod
    def _time_or_never(cls, given: Any) -> Any:
        words = {"never": "never", "now": None}
        return words[word] if (word := str(given).lower()) in words else read_moment(given)

    @field_validator("final_at", mode="before")
    @classmethod
    def _time_or_deadline(cls, given: Any) -> Any:
        return "deadline" if str(given).lower() == "deadline" else read_deadline(given)


class NewCompetition(CompetitionChange):
    name: str
    game: str | None = Field(None, max_length=255, description="A game's id, or the name of the file in `game_file`.")
    like: str | None = Field(None, description="In place of `game`: a competition to copy all else from but dates.")
    game_file: str | None = Field(None, description="The text of a game file.")
    entry: Entry = "live"


class CompetitionInfo(Reply):
    name: str
    game: Terms
    entry: Entry
    dealing: str
    games: int
    minutes: float | None = Field(None, description="If set, runs play for this long, and `games` is not used.")
    opponents: int | None = None
    limits: Limits
    schedule: str | None
    timezone: str
    next_run: datetime | None
    opens: datetime | Literal["never"] | None = Field(None, description="Null unless it is a draft.")
    deadline: datetime | None
    late_until: datetime | None = None
    final_at: datetime | Literal["deadline"] | None = None
    planned_final_begun: bool = Field(False, description="Whether the first final that `final_at` calls for has.")
    keep_playing: bool = False
    release: Release = "manual"
    rubric: Rubric | None = None
    closed: bool
    keep_days: float | None = None
    extra_minutes: float = Field(0, description="The most time for extra deals after each run.")
    format: str | None = Field(None, description="`tables`, or `round-robin`, in which `games` counts passes.")
    game_source: GameSource | None = Field(None, description="Null for a built-in game.")
    has_handout: bool = False
    own_starter: bool = Field(False, description="Whether staff have attached a starter.")
    problem: str | None = Field(None, description="Why it can't be played, if its game has been removed.")


class CompetitionSaved(CompetitionInfo):
    notes: list[str] = Field([], description="What a new zone or deadline does, where that may surprise.")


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
        return read_deadline(given)


class ExtensionInfo(Reply):
    id: str = Field(description="The entrant's id in the standings.")
    logins: list[str] = Field(description="All who may submit under it: the whole team.")
    holders: list[str] = Field(description="Whose it is. It goes with them if they change teams.")
    until: datetime | None = Field(description="Null once it is removed.")
    open: bool = Field(description="Whether it has yet to end, and ends after the deadline.")


class Extended(ExtensionInfo):
    """For several students, `id` is that of the first one's entrant."""

    notes: list[str] = Field(description="What was done, and anything that stands in its way.")
