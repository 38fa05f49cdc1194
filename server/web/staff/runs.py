"""Starting, cancelling and freezing a competition's runs."""

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from agent_sdk.core.documents.story import Section
from agent_sdk.core.errors import about
from server.course.competitions import competition_info, get_competition
from server.course.deadlines import notes_on_final
from server.course.errors import Refusal
from server.course.submissions import playing_versions
from server.ids import Id
from server.results import leaderboard
from server.results.gradebook import students_in_play
from server.schedule import control
from server.schedule.queue import request_run, run_with_status
from server.schedule.rerun import request_rerun, run_setup
from server.schedule.sizing import estimate_run
from server.store.models import ACTIVE, Competition, Run
from server.web.forms.form import Form, Posted
from server.web.forms.route import FormRoute
from server.web.rendering import page
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor
from server.wire.runs import RunInfo, RunRequest, RunStatus

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)

_LISTED = 10


def _frozen_run(session: Session, competition: Competition) -> Run | None:
    run = leaderboard.leading_run(session, competition.id)
    return run if run and run.frozen else None


@router.get("/competitions/{name}")
def runs_page(name: str, visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        competition = get_competition(session, name)
        info, connected = competition_info(competition), set(visitor.arena.lobby.connected(name))
        sizes = {} if info.problem else {"A run": {}, "A final": info.final_size()}
        leading = leaderboard.leading_run(session, competition.id)

        def listed(*statuses: RunStatus) -> list[RunInfo]:
            return leaderboard.list_runs(session, name, limit=_LISTED, statuses=statuses)

        return page(
            visitor,
            "staff/runs",
            competition=info,
            leading=leading and leaderboard.run_info(leading),
            going=listed(*ACTIVE)[::-1],
            runs=listed("finished", "failed", "cancelled", "abandoned"),
            missed=listed("missed", "skipped"),
            connected=len(connected),
            estimates={
                run: estimate_run(session, competition, RunRequest.model_validate(size), connected).sentence(run)
                for run, size in sizes.items()
            },
        )


def _request(form: Form, *, final: bool) -> RunRequest:
    size = {name: form[name] for name in ("games", "minutes", "opponents") if form[name]}
    if {"games", "minutes"} <= size.keys():  # the form came with one filled in, so the other is the choice
        size = {name: value for name, value in size.items() if name in (*form.edited(), "opponents")}
    return form.read(RunRequest, size | {"final": final, "without": form["without"].replace(",", " ").split()})


@router.post("/competitions/{name}/run")
def start_run(name: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    with visitor.arena.database.write() as session:
        run = request_run(session, caller, name, _request(form, final=False))
        frozen = _frozen_run(session, run.competition)
    visitor.arena.scheduler.wake()
    notes = [f"The leaderboard and the grades stay at run {frozen.id} until you unfreeze them."] if frozen else []
    return form.done(f"Run {run.id} is queued.", notes=notes)


def _final_parts(session: Session, run: Run, request: RunRequest, connected: set[int]) -> list[Section]:
    competition, students = run.competition, students_in_play(session, run.competition_id)
    live = competition.entry == "live"
    entered = (connected if live else playing_versions(session, competition.id).keys()) & students.keys()
    if not entered - set(run.left_out):
        why = "no agent is connected" if live else "no student has an accepted submission"
        raise Refusal(f"{why}, so a final would freeze blank grades")
    notes = ["When it finishes, the leaderboard and the grades freeze at it, and scheduled runs stop."]
    if frozen := _frozen_run(session, competition):
        notes.append(f"It takes the place of run {frozen.id}, at which they are frozen now.")
    if going := run_with_status(session, competition.id, "running"):
        notes.append(f"It waits for run {going.id} to end.")
    absent = [person.login for entrant, people in students.items() if entrant not in entered for person in people]
    missing = [f"{'Not connected' if live else 'No accepted submission'}: {', '.join(absent)}."] * bool(absent)
    missing += [f"Left out: {', '.join(request.without)}."] * bool(request.without)
    parts = [Section("", notes=[*notes, *notes_on_final(session, competition)])]
    return parts + [Section("These get no grade from it", notes=missing)] * bool(missing)


@router.post("/competitions/{name}/final")
def start_final(name: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    request = _request(form, final=True)
    with visitor.arena.database.write() as session:
        if not (request.games or request.minutes):
            usual = competition_info(get_competition(session, name)).final_size()
            request = RunRequest.model_validate(request.model_dump(exclude_unset=True) | usual)
        run = request_run(session, caller, name, request)
        with about("without" if request.without else ""):
            parts = _final_parts(session, run, request, set(visitor.arena.lobby.connected(name)))
        form.confirm(f"Play the final of {name}?", *parts, button="Play the final")
    visitor.arena.scheduler.wake()
    return form.done(f"The final is queued, as run {run.id}.")


@router.post("/competitions/{name}/unfreeze")
def unfreeze(name: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    with visitor.arena.database.write() as session:
        if frozen := _frozen_run(session, get_competition(session, name)):
            notes = [
                f"The leaderboard and the grades leave run {frozen.id}, and follow the latest run again.",
                "Scheduled runs start again.",
                f"Run {frozen.id} stays, and its page can freeze and export it.",
            ]
            form.confirm(f"Unfreeze {name}?", Section("", notes=notes), button="Unfreeze")
        control.unfreeze(session, caller, name)
    return form.done(f"{name} follows its latest run again.")


@router.get("/runs/{run_id}")
def run_page(run_id: Id, visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        competition = leaderboard.get_run(session, run_id).competition
        frozen = _frozen_run(session, competition)
        return page(
            visitor,
            "staff/run",
            competition=competition_info(competition),
            run=run_setup(session, run_id),
            frozen_at=frozen and frozen.id,
        )


@router.post("/runs/{run_id}/cancel")
def cancel(run_id: Id, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    with visitor.arena.database.write() as session:
        (run,) = control.cancel_runs(session, caller, leaderboard.get_run(session, run_id).competition.name, run_id)
        notes = ["Its games count for nothing, and the leaderboard stays as it is.", "No other run is cancelled."]
        title = f"Cancel run {run_id}{', the final' * run.final}?"
        form.confirm(title, Section("", notes=notes), button=f"Cancel run {run_id}")
    visitor.arena.scheduler.wake()
    return form.done(f"Run {run_id} is cancelled.")


@router.post("/runs/{run_id}/freeze")
def freeze(run_id: Id, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    with visitor.arena.database.write() as session:
        competition = leaderboard.get_run(session, run_id).competition
        if (frozen := _frozen_run(session, competition)) and frozen.id != run_id:
            note = f"The leaderboard and the grades move from run {frozen.id} to run {run_id}."
            form.confirm(f"Freeze at run {run_id}?", Section("", notes=[note]), button=f"Freeze at run {run_id}")
        control.freeze(session, caller, competition.name, run_id)
    return form.done(f"{competition.name} is frozen at run {run_id}. Scheduled runs are skipped meanwhile.")


@router.post("/runs/{run_id}/rerun")
def rerun(run_id: Id, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    with visitor.arena.database.write() as session:
        run = request_rerun(session, caller, run_id)
    visitor.arena.scheduler.wake()
    at = f"staff/competitions/{run.competition}"
    return form.done(f"Run {run.id} is queued, to repeat run {run_id}.", at=at, notes=run.notes)
