"""Creating, changing and describing competitions."""

import re
import secrets
from dataclasses import asdict
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, field_validator, model_validator
from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.client.wire import Request
from agent_sdk.core.errors import UsageError, suggestion
from agent_sdk.core.game import Game, Plain, Terms
from agent_sdk.core.text import one_line, show
from agent_sdk.games.registry import builtin_game, game_from_text, kind_named
from agent_sdk.tournament.dealing import Dealing, default_games
from server.course.errors import NotFound, Refusal
from server.course.slots import HOURLY, slots_after, zone_named
from server.course.tokens import Caller
from server.sandbox.worker.seat import SeatLimits
from server.store.models import Competition, Entry, now

MAX_GAMES_EACH = 100_000
MAX_WAITING_SECONDS = 86_400

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_MOMENT = TypeAdapter(datetime)


class Limits(Request):
    turn_seconds: float = Field(10, gt=0, le=600, description="Live: how long one turn may take.")
    waiting_seconds: float = Field(
        300, gt=0, le=MAX_WAITING_SECONDS, description="Live: how long a run waits for one entrant, in all."
    )
    cpu_seconds: float = Field(1, gt=0, le=600, description="Upload: an agent's CPU time a game, imports included.")
    wall_seconds: float = Field(5, gt=0, le=600, description="Upload: an agent's own time a game.")
    memory_mb: int = Field(1024, ge=16, le=65_536, description="Upload: an agent's memory.")
    submissions_per_hour: int = Field(20, ge=1, le=10_000, description="Upload: for each entrant.")
    storage_mb: int = Field(500, ge=1, le=1_000_000, description="Upload: for all of an entrant's versions.")

    @model_validator(mode="before")
    @classmethod
    def _known(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"there is no limit {show(key)}; the limits are {', '.join(cls.model_fields)}")
        return given

    def for_a_seat(self) -> SeatLimits:
        return SeatLimits(self.cpu_seconds, self.wall_seconds, self.memory_mb)


class CompetitionChange(Request):
    """Only the fields that are sent change. So do only the settings and limits that are named."""

    settings: dict[str, Any] = Field({}, description="The game's; `arena game show` lists them.")
    schedule: str | None = Field(HOURLY, max_length=200, description="A cron line, or null or `none` for no schedule.")
    timezone: str = Field("UTC", max_length=100)
    games: int | None = Field(None, ge=1, le=MAX_GAMES_EACH, description="Each; passes, in a two-player game.")
    dealing: Dealing | None = None
    limits: Limits = Limits()
    deadline: datetime | None = Field(None, description="For submissions; in `timezone` if it has no offset.")
    closed: bool = False

    @field_validator("deadline", mode="before")
    @classmethod
    def _readable(cls, given: Any) -> Any:
        try:
            return _MOMENT.validate_python(given) if isinstance(given, str) else given
        except ValidationError:
            raise ValueError(f"{show(given)} is not a time; write it as '2027-03-01 23:59'") from None


class NewCompetition(CompetitionChange):
    name: str
    game: str = Field(max_length=255, description="A game's id, or the name of the file in `game_file`.")
    game_file: str | None = Field(None, description="The text of a game file.")
    entry: Entry = "live"


class CompetitionInfo(BaseModel):
    name: str
    game: Terms
    entry: Entry
    dealing: str
    games: int
    limits: Limits
    schedule: str | None
    timezone: str
    next_run: datetime | None
    deadline: datetime | None
    closed: bool


def competition_info(competition: Competition) -> CompetitionInfo:
    given = {"game": competition.terms, "next_run": competition.next_slot}
    own = {name: getattr(competition, name) for name in CompetitionInfo.model_fields if name not in given}
    return CompetitionInfo.model_validate(given | own)


def list_competitions(session: Session) -> list[Competition]:
    return list(session.scalars(select(Competition).order_by(Competition.closed, Competition.id)))


def get_competition(session: Session, name: str, *, lock: bool = False) -> Competition:
    """With `lock`, other writers of this competition wait until the transaction ends."""
    query = select(Competition).where(Competition.name == name)
    competition = (
        session.scalar(query.with_for_update(key_share=True) if lock else query) if _NAME.fullmatch(name) else None
    )
    if competition is None:
        names = session.scalars(select(Competition.name))
        raise NotFound(f"there is no competition {show(name)}{suggestion(name, names)}")
    return competition


def game_of(terms: dict[str, Any], definition: Plain, settings: dict[str, Any] | None = None) -> Game:
    return kind_named(terms["kind"]).create(terms["id"], terms["settings"] | (settings or {}), definition)


def require_open(competition: Competition, entry: Entry) -> None:
    if competition.entry != entry:
        command = "arena play" if competition.entry == "live" else "arena submit"
        raise Refusal(f"{competition.name} takes {competition.entry} entries; use `{command}`", code="wrong-entry")
    if competition.closed:
        raise Refusal(f"{competition.name} is closed", code="closed")


def plan_next_slot(competition: Competition) -> None:
    slots = slots_after(competition.schedule, competition.timezone, now()) if competition.schedule else iter(())
    competition.next_slot = None if competition.closed else next(slots, None)


def _apply(competition: Competition, change: CompetitionChange, fields: set[str]) -> None:
    if "timezone" in fields:
        competition.timezone = zone_named(change.timezone).key
    if "schedule" in fields:
        schedule = one_line(change.schedule or "none", 200)
        competition.schedule = None if schedule.lower() == "none" else schedule
    if "games" in fields:
        competition.games = change.games or default_games(competition.terms["players"])
    if "dealing" in fields:
        if competition.entry == "live" and change.dealing == "duplicate":
            raise UsageError("a live competition can't deal in duplicate, since a live agent could remember a deal")
        competition.dealing = change.dealing or ("independent" if competition.entry == "live" else "duplicate")
    if "deadline" in fields:
        deadline = change.deadline
        if deadline and not 2000 <= deadline.year <= 2200:
            raise UsageError(f"the deadline is in the year {deadline.year}; check the date")
        competition.deadline = deadline and deadline.replace(tzinfo=deadline.tzinfo or zone_named(competition.timezone))
    if "closed" in fields:
        competition.closed = change.closed
    competition.limits = competition.limits | change.limits.model_dump(exclude_unset=True)
    if fields & {"schedule", "timezone", "closed"}:
        plan_next_slot(competition)


def read_game(new: NewCompetition) -> Game:
    """Apart from `create_competition`, since a large file must not be read inside a transaction."""
    if new.game_file is None:
        return builtin_game(new.game, new.settings)
    return game_from_text(one_line(new.game), new.game_file, new.settings)


def create_competition(session: Session, caller: Caller, new: NewCompetition, game: Game) -> Competition:
    if not _NAME.fullmatch(new.name):
        raise UsageError(f"{show(new.name)} can't name a competition: use up to 64 letters, digits and - _ .")
    if session.scalar(select(Competition.id).where(Competition.name == new.name)):
        raise Refusal(f"there is already a competition named {new.name}")
    competition = Competition(
        name=new.name,
        terms=asdict(game.terms),
        definition=game.spec.definition,
        entry=new.entry,
        limits=Limits().model_dump(),
        secret_key=secrets.token_hex(16),
    )
    _apply(competition, new, set(CompetitionChange.model_fields))
    session.add(competition)
    caller.log(session, f"created {new.entry} competition {new.name} of {game.id}")
    return competition


def change_competition(session: Session, caller: Caller, name: str, change: CompetitionChange) -> Competition:
    competition = get_competition(session, name, lock=True)
    if change.settings:
        game = game_of(competition.terms, competition.definition, change.settings)
        if (game.players == 2) != (competition.terms["players"] == 2):  # `games` counts passes only with two
            competition.games = default_games(game.players)
        competition.terms = asdict(game.terms)
    _apply(competition, change, change.model_fields_set)
    given = change.model_dump(mode="json", exclude_unset=True)
    given = given.pop("settings", {}) | given.pop("limits", {}) | given
    changes = ", ".join(f"{key}={'none' if value is None else value}" for key, value in given.items())
    caller.log(session, one_line(f"changed {name}: {changes or 'nothing'}", 1000))
    return competition
