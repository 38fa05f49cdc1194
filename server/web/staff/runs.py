"""Starting, cancelling and freezing a competition's runs."""

from typing import Any

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from agent_sdk.core.errors import ArenaError
from server.course.auth.tokens import Caller
from server.course.calendar.finals import owed_final
from server.course.competitions import competition_info, game_of, get_competition, kind_or_default
from server.course.errors import Checks
from server.course.steps import Step
from server.http.ids import Id
from server.http.permissions import open_to_tas
from server.results import leaderboard
from server.schedule.control import Cancel, Freeze, Unfreeze
from server.schedule.rerun import Rerun, run_setup
from server.schedule.sizing import estimate_run, size_of
from server.schedule.starting import StartRun
from server.store.models import ACTIVE, Competition
from server.store.queries import frozen_run, graded_run
from server.web.forms.form import Form, Posted
from server.web.forms.route import FormRoute
from server.web.rendering import page
from server.web.staff import fields
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor, Visitor
from server.wire.runs import RunInfo, RunQueued, RunRequest, RunStatus
from server.wire.steps import without_commands
from server.wire.times import time_in

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)

_LISTED = 10


def objection(session: Session, step: Step[Any]) -> str | None:
    """Why the step would be refused, whoever asked. It takes no lock, so a page that updates itself may call it."""
    try:
        step.preview(session)
    except ArenaError as error:
        return without_commands(str(error))
    return None


def _next_final(session: Session, competition: Competition) -> str | None:
    """When a final starts by itself, and why."""
    if (owed := owed_final(session, competition)) is None:
        return None
    when = "now" if owed.is_due else f"at {time_in(owed.at, competition.timezone)}"
    if owed.why == "failed":
        return f"The final failed, and is tried again {when}."
    if owed.why == "outdated":
        return f"A graded version has changed since the final, so it plays again {when}."
    later = ", or once any later extension has ended" if competition.final_at_deadline and not owed.is_due else ""
    return f"The final starts by itself {when}{later}."


@router.get("/competitions/{name}")
@open_to_tas
def runs_page(name: str, visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        competition = get_competition(session, name)
        info, connected = competition_info(competition), set(visitor.arena.lobby.connected(name))
        sizes = {} if info.problem else {"A run": {}, "A final": {"final": True}}
        leading = leaderboard.leading_run(session, competition.id)
        final, graded = size_of(competition, RunRequest(final=True)), graded_run(session, competition.id)

        def listed(*statuses: RunStatus) -> list[RunInfo]:
            return leaderboard.list_runs(session, name, limit=_LISTED, statuses=statuses, staff=True)

        return page(
            visitor,
            "staff/runs",
            competition=info,
            leading=leading and leaderboard.run_info(leading),
            going=listed(*ACTIVE)[::-1],
            runs=listed("finished", "failed", "cancelled", "abandoned"),
            missed=listed("missed", "skipped"),
            connected=len(connected),
            graded=graded and graded.id,
            next_final=_next_final(session, competition),
            final_unfinished=competition.final_unfinished,
            no_final=objection(session, StartRun(name, RunRequest(final=True), connected)),
            no_run=objection(session, StartRun(name, RunRequest(), connected)),
            final_size=final._asdict() | {"games": final.games or None},
            settings=fields.fields_of(kind_or_default(info.game.kind).Settings, "settings"),
            values=fields.starting_settings(kind_or_default(info.game.kind))
            | fields.prefixed("settings", info.game.settings),
            estimates={
                run: estimate_run(session, competition, RunRequest.model_validate(size), connected).sentence(run)
                for run, size in sizes.items()
            },
        )


def _start(form: Form, caller: Caller, visitor: Visitor, name: str, *, final: bool) -> RunQueued:
    size = {name: form[name] for name in ("games", "minutes", "opponents") if form[name]}
    if {"games", "minutes"} <= size.keys():  # the form came with one filled in, so the other is the choice
        size = {name: value for name, value in size.items() if name in (*form.edited(), "opponents")}
    checks, without = Checks(), form.logins("without")
    request = form.read_rest(RunRequest, size | {"final": final, "without": without}, checks)
    return form.carry_out(
        caller, StartRun(name, request, visitor.arena.lobby.connected(name)), ask=final, checks=checks
    )


@router.post("/competitions/{name}/run")
@open_to_tas
def start_run(name: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    run = _start(form, caller, visitor, name, final=False)
    return form.done(f"Run {run.id} is queued.", notes=run.notes)


@router.post("/competitions/{name}/unranked")
def start_unranked(name: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    with visitor.arena.database.read() as session:
        competition = get_competition(session, name)
        game = game_of(competition.terms, competition.definition)
    request = RunRequest(unranked=True, settings=fields.settings_given(form.edited(), type(game), game.terms.settings))
    run = form.carry_out(caller, StartRun(name, request, visitor.arena.lobby.connected(name)))
    return form.done(f"Run {run.id} is queued.", notes=run.notes)


@router.post("/competitions/{name}/final")
def start_final(name: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    run = _start(form, caller, visitor, name, final=True)
    return form.done(f"The final is queued, as run {run.id}.")


@router.post("/competitions/{name}/final/cancel")
def give_up_final(name: str, caller: Staff, form: Posted) -> Response:
    """A try that has begun since the page was shown is cancelled first, and the question says so."""
    cancelled = form.carry_out(caller, Cancel(name), ask=True)
    return form.done(" ".join(f"Run {run.id} is cancelled." for run in cancelled) or "The final isn't tried again.")


@router.post("/competitions/{name}/unfreeze")
def unfreeze(name: str, caller: Staff, form: Posted) -> Response:
    form.carry_out(caller, Unfreeze(name), ask=True)
    return form.done(f"{name} follows its latest run again.")


@router.get("/runs/{run_id}")
def run_page(run_id: Id, visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        competition = leaderboard.get_run(session, run_id).competition
        frozen = frozen_run(session, competition.id)
        return page(
            visitor,
            "staff/run",
            competition=competition_info(competition),
            run=run_setup(session, run_id),
            frozen_at=frozen and frozen.id,
            repeatable=not objection(session, Rerun(run_id)),
        )


def _competition_of(visitor: Visitor, run_id: int) -> str:
    with visitor.arena.database.read() as session:
        return leaderboard.get_run(session, run_id).competition.name


@router.post("/runs/{run_id}/cancel")
def cancel(run_id: Id, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    form.carry_out(caller, Cancel(_competition_of(visitor, run_id), run_id), ask=True)
    return form.done(f"Run {run_id} is cancelled.")


@router.post("/runs/{run_id}/freeze")
def freeze(run_id: Id, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    run = form.carry_out(caller, Freeze(_competition_of(visitor, run_id), run_id), ask=True)
    return form.done(f"{run.competition} is frozen at run {run_id}, the graded run. Scheduled runs are skipped.")


@router.post("/runs/{run_id}/rerun")
def rerun(run_id: Id, caller: Staff, form: Posted) -> Response:
    run = form.carry_out(caller, Rerun(run_id))
    at = f"staff/competitions/{run.competition}"
    return form.done(f"Run {run.id} is queued, to repeat run {run_id}.", at=at, notes=run.notes)
