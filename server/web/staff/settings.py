"""Creating, changing and deleting a competition."""

from datetime import datetime
from itertools import islice

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Game
from agent_sdk.core.game_errors import game_code
from agent_sdk.games.registry import FILE_KIND, catalogue, named_game
from server.course import competitions
from server.course.calendar.outlook import Outlook
from server.course.calendar.slots import slots_after
from server.course.deletion.delete import DeleteCompetition
from server.course.deletion.removal import what_stays
from server.course.errors import Checks
from server.grades.step_effects import preview_of
from server.store.models import Competition, now
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.rendering import page
from server.web.staff import fields
from server.web.staff.overview import note_if_unfinished
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor
from server.wire.competitions import CHANGEABLE, OPTIONS, CompetitionChange, NewCompetition
from server.wire.times import time_in

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)

_TIMES_SHOWN = 3
_OF_RUNS = ("settings.", "games", "minutes", "opponents", "dealing")
"""The fields that say how a run is played."""


def _kind(game_id: str) -> type[Game]:
    """With no id, the game comes from a file."""
    return type(named_game(game_id)) if game_id else FILE_KIND


def _game(competition: Competition) -> Game | None:
    gone = competitions.game_problem(competition.terms)
    return None if gone else competitions.game_of(competition.terms, competition.definition)


def _next_times(session: Session, competition: Competition) -> str:
    if not competition.schedule:
        return "It has no schedule, so it runs when staff start it."
    if competition.draft:
        return "The schedule begins when the competition opens."
    if stopped := competitions.competition_info(competition).why_no_runs:
        return stopped
    slots = islice(slots_after(competition.schedule, competition.timezone, now()), _TIMES_SHOWN)
    times = "; ".join(
        time_in(slot, competition.timezone) for slot in filter(Outlook.of(session, competition).plays, slots)
    )
    return f"The schedule's next times: {times}." if times else "The schedule names no time that will ever come."


def _schedule_note(session: Session, name: str) -> list[str]:
    return [_next_times(session, competitions.get_competition(session, name))]


@router.get("/new")
def new_page(visitor: TheVisitor, game: str = "") -> Response:
    kind = _kind(game)
    settings, values = fields.fields_of(kind.Settings, "settings"), fields.starting_values(kind)
    return page(
        visitor,
        "staff/new",
        game=game,
        about=catalogue().get(game),
        settings=settings,
        values=values,
        entry=OPTIONS["entry"],
        options=list(CHANGEABLE.values()),
    )


@router.post("/competitions")
def create_competition(caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    checks, given, file = Checks(), form.sent(), None
    given |= {name: form[name] for name, option in OPTIONS.items() if option.is_switch}  # an empty box isn't sent
    with checks.field("game_file"):
        if not ((file := form.text_file("game_file")) or form["game"]):
            raise UsageError("choose the game's file")
    game, text = file or (form["game"], None if form["game"] else "")
    request = fields.request_from(form, given, None) | {
        "name": form["name"],
        "game": game,
        "game_file": text,
    }
    with checks.field():
        request["settings"] = fields.settings_given(given, _kind("" if file else game), {})
    step = visitor.arena.creating(form.read_rest(NewCompetition, request, checks))
    created = form.carry_out(caller, step, checks=checks)
    with visitor.arena.database.read() as session:
        notes = [*_schedule_note(session, created.name), *created.notes]
    check = " Check below that its table was read as you meant it." if text else ""
    return form.done(
        f"{created.name} is created.{check}", at=f"staff/competitions/{created.name}/settings", notes=notes
    )


@router.post("/competitions/{name}/copy")
def copy_competition(name: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    """The copy is a draft, so that staff can give it its dates before anyone sees it."""
    new = form.read(NewCompetition, {"name": form["name"], "like": name})
    created = form.carry_out(caller, visitor.arena.creating(new))
    at = f"staff/competitions/{created.name}/settings"
    return form.done(f"{created.name} is created. Give it its dates below.", at=at, notes=created.notes)


@router.get("/competitions/{name}/settings")
def settings_page(name: str, visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        competition = competitions.get_competition(session, name)
        info, game = competitions.competition_info(competition), _game(competition)
        options, next_times = competition.options, _next_times(session, competition)
    with game_code(type(game)):
        rules = game.describe().sections if game else []
    return page(
        visitor,
        "staff/settings",
        competition=info,
        options=fields.options_shown(info),
        values=fields.current_values(info, options, game),
        settings=fields.fields_of(game.Settings, "settings") if game else [],
        limits=fields.limit_fields(info.entry),
        next_times=next_times,
        rules=rules,
    )


@router.post("/competitions/{name}/settings")
def change_competition(name: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    with visitor.arena.database.read() as session:
        competition = competitions.get_competition(session, name)
        game, has_dates = _game(competition), any(isinstance(value, datetime) for _, value in competition.options)
    if not (edited := form.edited()):
        return form.done("Nothing was edited, so nothing has changed.")
    checks, request = Checks(), fields.request_from(form, edited, game)
    if game:
        with checks.field():
            request["settings"] = fields.settings_given(edited, type(game), game.terms.settings)
    step = visitor.arena.changing(name, form.read_rest(CompetitionChange, request, checks))
    # A change that affects grades is always asked about first.
    preview = preview_of(visitor.arena.database, caller, step) if form["confirmed"] else None
    effect = preview.sentences() if preview and preview.affects_grades else []
    saved = form.carry_out(caller, step, ask=has_dates and "timezone" in edited, checks=checks)
    with visitor.arena.database.read() as session:
        notes = (
            _schedule_note(session, name) if edited.keys() & {"schedule", "timezone", "opens", "never_opens"} else []
        )
    names = ", ".join(dict.fromkeys(map(fields.option_of, edited)))
    when = " It holds from the next run on." if all(each.startswith(_OF_RUNS) for each in edited) else ""
    return form.done(f"Saved: {names}.{when}", notes=[*effect, *notes, *saved.notes])


@router.post("/competitions/{name}/delete")
def remove_competition(name: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    removal = visitor.arena.jobs.reply(form.carry_out(caller, DeleteCompetition(name)))
    return form.done(note_if_unfinished(removal) or f"{name} is deleted.", tables=[what_stays(removal)], at="staff")
