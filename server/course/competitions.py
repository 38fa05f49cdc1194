"""Creating, changing and describing competitions."""

import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.blame import game_code
from agent_sdk.core.documents.story import Section
from agent_sdk.core.errors import ArenaError, UsageError, about, suggestion
from agent_sdk.core.game import Format, Game
from agent_sdk.core.plain import Plain
from agent_sdk.core.text import one_line, show
from agent_sdk.games.registry import FILE_KIND, create, game_from_text, kind_named, kinds, named_game
from server.course.deadlines import moment_meant, notes_on_deadline, notes_on_zone
from server.course.errors import NotFound, Refusal
from server.course.roster.lineup import copy_roster
from server.course.slots import check_zone, five_fields, slots_after
from server.course.tokens import Caller
from server.sandbox.worker.seat import SeatLimits
from server.store.models import Competition, now
from server.wire.competitions import (
    CompetitionChange,
    CompetitionInfo,
    CompetitionSaved,
    Entry,
    Limits,
    NewCompetition,
)
from server.wire.steps import by_command

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_formats: dict[tuple[str, str], Format] = {}
_namesakes: dict[str, bool] = {}


def game_problem(terms: dict[str, Any]) -> str | None:
    if any(kind.kind == terms["kind"] for kind in kinds()):
        return None
    return f"the game {terms['id']} is no longer installed on this server, so it can't be played or shown"


def require_game(terms: dict[str, Any]) -> type[Game]:
    if problem := game_problem(terms):
        raise Refusal(problem, code="no-game")
    return kind_named(terms["kind"])


def kind_or_default(name: str) -> type[Game]:
    """For a game's words on a page, which must outlast the game's code."""
    return next((kind for kind in kinds() if kind.kind == name), Game)


def competition_info(competition: Competition) -> CompetitionInfo:
    problem = game_problem(competition.terms)
    given: dict[str, Any] = {"game": competition.terms, "next_run": competition.next_slot, "problem": problem}
    given |= {"format": None} if problem else {"format": _format(competition), "game": _public_terms(competition)}
    own = {name: getattr(competition, name) for name in CompetitionInfo.model_fields if name not in given}
    return CompetitionInfo.model_validate(given | own)


def competition_saved(
    session: Session, competition: Competition, old_zone: str, old_deadline: datetime | None
) -> CompetitionSaved:
    notes = notes_on_zone(competition, old_zone, old_deadline) + notes_on_deadline(session, competition, old_deadline)
    return CompetitionSaved(**dict(competition_info(competition)), notes=notes)


def list_competitions(session: Session) -> list[Competition]:
    kept = select(Competition).where(~Competition.being_removed)
    return list(session.scalars(kept.order_by(Competition.closed, Competition.id)))


def get_competition(session: Session, name: str, *, lock: bool = False, even_if_going: bool = False) -> Competition:
    """With `lock`, other writers of this competition wait until the transaction ends."""
    query = select(Competition).where(Competition.name == name)
    competition = (
        session.scalar(query.with_for_update(key_share=True) if lock else query) if _NAME.fullmatch(name) else None
    )
    if competition is None:
        names = session.scalars(select(Competition.name))
        raise NotFound(f"there is no competition {show(name)}{suggestion(name, names)}")
    if competition.being_removed and not even_if_going:
        raise Refusal(f"{name} is being deleted", code="being-removed")
    return competition


def game_of(terms: dict[str, Any], definition: Plain, settings: dict[str, Any] | None = None) -> Game:
    return create(require_game(terms), terms["id"], terms["settings"] | (settings or {}), definition)


def seat_limits(limits: Limits) -> SeatLimits:
    return SeatLimits(limits.cpu_seconds, limits.wall_seconds, limits.memory_mb)


def require_entry(competition: Competition, entry: Entry) -> None:
    if competition.entry != entry:
        how = (
            f"connect your agent{by_command('play')}"
            if competition.entry == "live"
            else f"upload your agent{by_command('submit')}"
        )
        raise Refusal(f"{competition.name} takes {competition.entry} entries; {how}", code="wrong-entry")
    require_game(competition.terms)


def require_open(competition: Competition, entry: Entry) -> None:
    require_entry(competition, entry)
    if competition.closed:
        raise Refusal(f"{competition.name} is closed", code="closed")


@about("schedule")
def plan_next_slot(competition: Competition) -> None:
    slots = slots_after(competition.schedule, competition.timezone, now()) if competition.schedule else iter(())
    competition.next_slot = None if competition.closed else next(slots, None)


def _format(competition: Competition) -> Format | None:
    """Remembered, since a large table takes long to load. None if the game's code fails."""
    key = competition.secret_key, repr(competition.terms)
    if key not in _formats:
        with suppress(ArenaError):
            _formats[key] = game_of(competition.terms, competition.definition).format
    return _formats.get(key)


def _public_terms(competition: Competition) -> dict[str, Any]:
    """A game file that has a built-in game's name is shown as a path, so that no page or command takes it for that."""
    terms, key = competition.terms, competition.secret_key
    if terms["kind"] != FILE_KIND.kind or terms["id"] not in FILE_KIND.catalogue():
        return terms
    if key not in _namesakes:
        own, built_in = (create(FILE_KIND, terms["id"], None, each) for each in (competition.definition, None))
        _namesakes[key] = own.spec.definition != built_in.spec.definition
    return terms | {"id": f"./{terms['id']}"} if _namesakes[key] else terms


@about("opponents")
def check_opponents(competition: Competition, opponents: int | None) -> None:
    if opponents is not None and _format(competition) != "round-robin":
        raise UsageError(
            f"opponents is for a round robin; {competition.terms['id']} is played at tables, which are drawn at random"
        )


def _apply(competition: Competition, change: CompetitionChange, fields: set[str]) -> None:
    if "timezone" in fields and change.timezone != competition.timezone:
        with about("timezone"):
            competition.timezone = check_zone(change.timezone)
    if "schedule" in fields:
        schedule = one_line(change.schedule or "none", 200)
        competition.schedule = None if schedule.lower() == "none" else five_fields(schedule)
    if "games" in fields:
        competition.games = change.games or game_of(competition.terms, competition.definition).default_games
    if "minutes" in fields or change.games:
        competition.minutes = change.minutes
    if "opponents" in fields:
        check_opponents(competition, change.opponents)
        competition.opponents = change.opponents
    if "dealing" in fields:
        if competition.entry == "live" and change.dealing == "duplicate":
            with about("dealing"):
                raise UsageError("a live competition can't deal in duplicate, since a live agent could remember a deal")
        competition.dealing = change.dealing or ("independent" if competition.entry == "live" else "duplicate")
    if "deadline" in fields:
        with about("deadline"):
            competition.deadline = change.deadline and moment_meant(competition, change.deadline, "the deadline")
    if "keep_days" in fields:
        competition.keep_days = change.keep_days
    if "closed" in fields:
        competition.closed = change.closed
    competition.limits = competition.limits | change.limits.model_dump(exclude_unset=True)
    if fields & {"schedule", "timezone", "closed"}:
        plan_next_slot(competition)


def read_game(new: NewCompetition) -> Game:
    """Apart from `create_competition`, since a large file must not be read inside a transaction."""
    if new.game_file is None:
        return named_game(new.game, new.settings)
    with about("game_file"):
        return game_from_text(one_line(new.game), new.game_file, new.settings)


def default_limits(game: Game) -> Limits:
    with game_code(type(game)):
        return Limits.model_validate(dict(game.limits))


@about("name")
def _check_name(session: Session, new: NewCompetition) -> None:
    if not _NAME.fullmatch(new.name):
        raise UsageError(f"{show(new.name)} can't name a competition: use up to 64 letters, digits and - _ .")
    if session.scalar(select(Competition.id).where(Competition.name == new.name)):
        get_competition(session, new.name)  # which says so if it is being deleted
        raise Refusal(f"there is already a competition named {new.name}")


def create_competition(session: Session, caller: Caller, new: NewCompetition, game: Game) -> Competition:
    _check_name(session, new)
    competition = Competition(
        name=new.name,
        terms=asdict(game.terms),
        definition=game.spec.definition,
        entry=new.entry,
        limits=default_limits(game).model_dump(),
        secret_key=secrets.token_hex(16),
    )
    competition.games = new.games or game.default_games
    _apply(competition, new, set(CompetitionChange.model_fields) - {"games"})
    session.add(competition)
    copy_roster(session, competition)
    caller.log(session, f"created {new.entry} competition {new.name} of {game.id}")
    return competition


def change_competition(session: Session, caller: Caller, name: str, change: CompetitionChange) -> CompetitionSaved:
    competition = get_competition(session, name, lock=True)
    old_zone, old_deadline = competition.timezone, competition.deadline
    if change.settings:
        game = game_of(competition.terms, competition.definition, change.settings)
        if game.format != game_of(competition.terms, competition.definition).format:  # `games` means another thing
            competition.games, competition.opponents = game.default_games, None
        competition.terms = asdict(game.terms)
    _apply(competition, change, change.model_fields_set)
    given = change.model_dump(mode="json", exclude_unset=True)
    given = given.pop("settings", {}) | given.pop("limits", {}) | given
    changes = ", ".join(f"{key}={'none' if value is None else value}" for key, value in given.items())
    caller.log(session, one_line(f"changed {name}: {changes or 'nothing'}", 1000))
    return competition_saved(session, competition, old_zone, old_deadline)


def public_rules(competition: Competition) -> Sequence[Section]:
    """The game's own account of itself, unless that would give away its definition."""
    kind = require_game(competition.terms)
    if _public_terms(competition)["id"] not in kind.catalogue():
        return [Section("", notes=["The game's table is secret. An agent is shown only what the settings allow."])]
    game = game_of(competition.terms, None)
    with game_code(kind):
        return game.describe().sections
