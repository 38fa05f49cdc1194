"""The staff's first page: the competitions, the server's health and upkeep, and the log."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from agent_sdk.core.documents.story import Section
from agent_sdk.core.text import count
from agent_sdk.games.registry import catalogue
from server.course.audit import staff_log
from server.course.competitions import competition_info, list_competitions
from server.patience import slow_sqlite
from server.store.models import now
from server.store.queries import frozen_run
from server.upkeep.backup import take_backup
from server.upkeep.health import check_health
from server.upkeep.prune import prune
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.rendering import attachment_headers, page
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor
from server.wire.upkeep import PruneRequest

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)


@router.get("")
def overview(visitor: TheVisitor, actions: Annotated[int, Query(ge=1, le=10_000)] = 20) -> Response:
    arena = visitor.arena
    with arena.database.read() as session:
        every = [(competition_info(each), bool(frozen_run(session, each.id))) for each in list_competitions(session)]
        log = staff_log(session, actions)
    health = check_health(arena.database, arena.scheduler)
    return page(
        visitor,
        "staff/overview",
        health=health,
        competitions=every,
        games=catalogue(),
        log=log,
        more=len(log) == actions,
    )


@router.post("/prune")
def prune_games(caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    request = form.read(PruneRequest, {"older_than_days": form["older_than_days"]})
    found = prune(visitor.arena.database, caller, request.model_copy(update={"dry_run": True}))
    goes = f"The records and output of {count(found.games, 'game')} in {count(found.runs, 'run')} go for good."
    stays = "Standings and submissions stay, and so does all of a final or a frozen run."
    form.confirm("Prune old games?", Section("", notes=[goes, stays]), button="Prune them")
    return form.done(f"Pruned {count(prune(visitor.arena.database, caller, request).games, 'game')}.")


@router.get("/backup")
async def back_up(caller: Staff, visitor: TheVisitor) -> Response:
    arena, headers = visitor.arena, attachment_headers(f"arena-{now():%Y-%m-%d}.db")
    return await slow_sqlite(partial(take_backup, arena.database, caller), arena.config.data, headers)
