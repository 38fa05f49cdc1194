"""The staff's pages."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Response

from agent_sdk.core.documents.sheets import to_csv
from agent_sdk.core.errors import ArenaError
from agent_sdk.games.registry import catalogue
from server.course import competitions, people
from server.course.audit import staff_log
from server.course.competitions import competition_info
from server.course.errors import status_of
from server.course.roster.importing import import_roster
from server.course.roster.reading import read_roster
from server.course.tokens import Caller
from server.results import leaderboard
from server.results.failing import troubles
from server.results.gradebook import gradebook
from server.schedule import control
from server.schedule.queue import is_frozen, request_run
from server.schedule.sizing import estimate_run
from server.upkeep.health import check_health
from server.web import forms
from server.web.rendering import download, page, redirect
from server.web.visitor import Posted, TheVisitor, Visitor, field
from server.wire.competitions import Limits
from server.wire.people import TOKEN_COLUMNS, PersonChange
from server.wire.runs import RunRequest


async def _staff(visitor: TheVisitor) -> Caller:
    return visitor.signed_in().as_staff()


Staff = Annotated[Caller, Depends(_staff)]

router = APIRouter(prefix="/staff", dependencies=[Depends(_staff)])


def _overview(visitor: Visitor, error: ArenaError | None = None, values: Any = None) -> Response:
    arena = visitor.arena
    with arena.database.read() as session:
        every = [competition_info(each) for each in competitions.list_competitions(session)]
        log = staff_log(session, 20)
    context = {"competitions": every, "log": log, "games": catalogue(), "values": values or forms.form_values(None)}
    health = check_health(arena.database, arena.scheduler)
    return page(visitor, "staff", status=status_of(error), error=error, health=health, **context)


@router.get("")
def overview(visitor: TheVisitor) -> Response:
    return _overview(visitor)


@router.post("/competitions")
def create_competition(caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    try:
        created = visitor.arena.create_competition(caller, forms.new_competition(form))
    except ArenaError as error:
        return _overview(visitor, error, form)
    return redirect(visitor.request, f"staff/competitions/{created.name}")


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
            "staff_competition",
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
    return redirect(visitor.request, f"staff/competitions/{name}")


@router.get("/competitions/{name}/gradebook.csv")
def download_gradebook(name: str, visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        book = gradebook(session, name)
    return download(book.csv(), f"{name}-run-{book.run}.csv")


def _people(visitor: Visitor, error: ArenaError | None = None, **shown: Any) -> Response:
    with visitor.arena.database.read() as session:
        context: dict[str, Any] = {
            "people": people.list_people(session),
            "issued": [],
            "notes": [],
            "pasted": "",
        } | shown
    tokens = to_csv(TOKEN_COLUMNS, map(dict, context["issued"]))
    return page(visitor, "staff_people", status=status_of(error), error=error, tokens=tokens, **context)


@router.get("/people")
def people_page(visitor: TheVisitor) -> Response:
    return _people(visitor)


@router.post("/roster")
def import_people(caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    try:
        filename, text = forms.text_file(form, "roster") or ("the list", field(form, "pasted"))
        roster = read_roster(text, filename)
        with visitor.arena.database.write() as session:
            imported = import_roster(session, caller, roster)
    except ArenaError as error:
        return _people(visitor, error, pasted=field(form, "pasted"))
    return _people(visitor, issued=imported.entrants, notes=[imported.summary(), *imported.notes])


@router.post("/people/{action}")
def act_on_person(
    action: Literal["reset", "revoke", "withdraw", "reinstate"], caller: Staff, visitor: TheVisitor, form: Posted
) -> Response:
    login, issued = field(form, "login"), []
    try:
        with visitor.arena.database.write() as session:
            if action == "reset":
                issued.append(people.reset_token(session, caller, login))
            elif action == "revoke":
                people.revoke_token(session, caller, login, other_way_in=visitor.arena.config.admin_token is not None)
            else:
                people.change_person(session, caller, login, PersonChange(withdrawn=action == "withdraw"))
    except ArenaError as error:
        return _people(visitor, error)
    return _people(visitor, issued=issued) if issued else redirect(visitor.request, "staff/people")
