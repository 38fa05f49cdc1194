"""The staff's first page, and creating a competition."""

from typing import Any

from fastapi import APIRouter, Response

from agent_sdk.core.errors import ArenaError
from agent_sdk.games.registry import catalogue
from server.course import competitions
from server.course.audit import staff_log
from server.course.competitions import competition_info
from server.course.errors import status_of
from server.upkeep.health import check_health
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.rendering import page
from server.web.staff import fields as forms
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor, Visitor

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)


def _overview(visitor: Visitor, error: ArenaError | None = None, values: Any = None) -> Response:
    arena = visitor.arena
    with arena.database.read() as session:
        every = [competition_info(each) for each in competitions.list_competitions(session)]
        log = staff_log(session, 20)
    context = {"competitions": every, "log": log, "games": catalogue(), "values": values or forms.form_values(None)}
    health = check_health(arena.database, arena.scheduler)
    return page(visitor, "staff/overview", status=status_of(error), error=error, health=health, **context)


@router.get("")
def overview(visitor: TheVisitor) -> Response:
    return _overview(visitor)


@router.post("/competitions")
def create_competition(caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    try:
        created = visitor.arena.create_competition(caller, forms.new_competition(form))
    except ArenaError as error:
        return _overview(visitor, error, form)
    return form.done("Done.", at=f"staff/competitions/{created.name}")
