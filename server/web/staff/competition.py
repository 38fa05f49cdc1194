"""Running one competition."""

from typing import Any, Literal

from fastapi import APIRouter, Response

from agent_sdk.core.errors import ArenaError
from server.course import competitions
from server.course.competitions import competition_info
from server.course.errors import status_of
from server.results import leaderboard
from server.results.failing import troubles
from server.schedule import control
from server.schedule.queue import is_frozen, request_run
from server.schedule.sizing import estimate_run
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.rendering import page
from server.web.staff import fields as forms
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor, Visitor
from server.wire.competitions import Limits
from server.wire.runs import RunRequest

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)


def _competition(visitor: Visitor, name: str, error: ArenaError | None = None, values: Any = None) -> Response:
    with visitor.arena.database.read() as session:
        competition = competitions.get_competition(session, name)
        info = competition_info(competition)
        connected, estimates = set(visitor.arena.lobby.connected(name)), {}
        if not info.problem:
            requests = {"A run": RunRequest(), "A final": RunRequest.model_validate(info.final_size())}
            estimates = {
                run: estimate_run(session, competition, request, connected).sentence(run)
                for run, request in requests.items()
            }
        return page(
            visitor,
            "staff/competition",
            status=status_of(error),
            error=error,
            competition=info,
            values=values or forms.form_values(info),
            limits=Limits.model_fields,
            frozen=is_frozen(session, competition.id),
            runs=leaderboard.list_runs(session, name, limit=10),
            missed=leaderboard.list_runs(session, name, limit=10, statuses=("missed", "skipped")),
            troubles=troubles(session, name),
            connected=len(connected),
            estimates=estimates,
            final=forms.size_values(info.final_size(), info.opponents),
            round_robin=not info.problem and competitions.is_round_robin(competition),
        )


@router.get("/competitions/{name}")
def competition_page(name: str, visitor: TheVisitor) -> Response:
    return _competition(visitor, name)


@router.post("/competitions/{name}/{action}")
def act_on_competition(
    name: str,
    action: Literal["edit", "run", "cancel", "freeze", "unfreeze"],
    caller: Staff,
    visitor: TheVisitor,
    form: Posted,
) -> Response:
    try:
        with visitor.arena.database.write() as session:
            match action:
                case "edit":
                    competitions.change_competition(session, caller, name, forms.competition_change(form))
                case "run":
                    request_run(session, caller, name, forms.run_request(form))
                case "cancel":
                    control.cancel_runs(session, caller, name)
                case "freeze":
                    control.freeze(session, caller, name, None)
                case "unfreeze":
                    control.unfreeze(session, caller, name)
    except ArenaError as error:
        return _competition(visitor, name, error, form if action == "edit" else None)
    visitor.arena.scheduler.wake()
    return form.done("Done.", at=f"staff/competitions/{name}")
