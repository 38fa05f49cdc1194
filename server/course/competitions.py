"""Finding and describing competitions."""

import re
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from cachetools import LRUCache, cached
from sqlalchemy import select
from sqlalchemy.orm import Session, object_session

from agent_sdk.core.documents.story import Section
from agent_sdk.core.errors import ArenaError, UsageError, about, suggestion
from agent_sdk.core.game import Game
from agent_sdk.core.game_errors import game_code
from agent_sdk.core.plain import Plain
from agent_sdk.core.protocol.rules import Format
from agent_sdk.core.text import show
from agent_sdk.games.registry import FILE_KIND, create, kind_named, kinds
from server.course.calendar.outlook import Outlook
from server.course.calendar.slots import slots_after
from server.course.errors import NotFound, Refusal
from server.course.materials.game_source import game_source
from server.sandbox.worker.seat import SeatLimits
from server.store.models import Competition, now
from server.wire.competitions import (
    CompetitionInfo,
    Entry,
    Limits,
)
from server.wire.steps import by_command

T = TypeVar("T")

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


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
    session = object_session(competition)
    assert session  # only a stored competition is described
    problem, outlook, slot = game_problem(competition.terms), Outlook.of(session, competition), competition.next_slot
    given: dict[str, Any] = {
        "game": competition.terms,
        "problem": problem,
        "next_run": slot if slot and outlook.plays(slot) and not problem else None,
        "frozen": outlook.frozen,
        "final_is_next": outlook.final_comes_before(slot),
    }
    given |= {"format": None} if problem else {"format": _format(competition), "game": _public_terms(competition)}
    given["game_source"] = game_source(kind_or_default(competition.terms["kind"]))
    own = {name: getattr(competition, name) for name in CompetitionInfo.model_fields if hasattr(Competition, name)}
    return CompetitionInfo.model_validate(dict(competition.options) | own | given)


def list_competitions(session: Session) -> list[Competition]:
    kept = select(Competition).where(~Competition.being_removed)
    return list(session.scalars(kept.order_by(Competition.closed, Competition.id)))


def get_competition(session: Session, name: str, *, lock: bool = False, even_if_going: bool = False) -> Competition:
    """With `lock`, other writers of this competition wait until the transaction ends."""
    query = select(Competition).where(Competition.name == name)
    competition = (
        session.scalar(query.with_for_update(key_share=True) if lock else query) if NAME.fullmatch(name) else None
    )
    if competition is None:
        names = session.scalars(select(Competition.name).where(~Competition.draft))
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
    competition.next_slot = None if competition.closed or competition.draft else next(slots, None)


def _remembered(work: Callable[[Competition], T]) -> Callable[[Competition], T]:
    """Cache a function that needs the game's whole definition, which can be slow to load."""
    return cached(LRUCache(1000), key=lambda it: (it.secret_key, repr(it.terms)), lock=threading.Lock())(work)


@_remembered
def _known_format(competition: Competition) -> Format:
    return game_of(competition.terms, competition.definition).format


def _format(competition: Competition) -> Format | None:
    """None if the game's code fails."""
    try:
        return _known_format(competition)
    except ArenaError:
        return None


@_remembered
def _public_terms(competition: Competition) -> dict[str, Any]:
    """A game file that has a built-in game's name is shown as a path, so that no page or command takes it for that."""
    terms = competition.terms
    if terms["kind"] != FILE_KIND.kind or terms["id"] not in FILE_KIND.catalogue():
        return terms
    own, built_in = (create(FILE_KIND, terms["id"], None, each) for each in (competition.definition, None))
    return terms if own.spec.definition == built_in.spec.definition else terms | {"id": f"./{terms['id']}"}


@about("opponents")
def check_opponents(competition: Competition, opponents: int | None) -> None:
    if opponents is not None and _format(competition) != "round-robin":
        raise UsageError(
            f"opponents is for a round robin; {competition.terms['id']} is played at tables, which are drawn at random"
        )


def default_limits(game: Game) -> Limits:
    with game_code(type(game)):
        return Limits.model_validate(dict(game.limits))


def public_rules(competition: Competition) -> Sequence[Section]:
    """The game's own account of itself, unless that would give away its definition."""
    kind = require_game(competition.terms)
    if _public_terms(competition)["id"] not in kind.catalogue():
        return [Section("", notes=["The game's table is secret. An agent is shown only what the settings allow."])]
    game = game_of(competition.terms, None)
    with game_code(kind):
        return game.describe().sections
