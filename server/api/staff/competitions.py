"""Staff routes for competitions and runs."""

from typing import Annotated

from fastapi import APIRouter, Query

from server.api.auth import NotesOnDates, Staff, StaffSteps, TheArena
from server.course import competitions
from server.course.audit import staff_log
from server.course.calendar import deadlines
from server.course.calendar.extensions import Extend
from server.grades.gradebook import gradebook
from server.http.ids import MAX_ID, Id
from server.http.permissions import open_to_tas
from server.results.failing import failure_report
from server.schedule.control import Cancel, Freeze, Unfreeze
from server.schedule.rerun import Rerun, run_setup
from server.schedule.sizing import estimate_run
from server.schedule.starting import StartRun
from server.wire.competitions import (
    CompetitionChange,
    CompetitionSaved,
    Extended,
    ExtensionInfo,
    ExtensionRequest,
    NewCompetition,
)
from server.wire.grades import FailureReport, Gradebook
from server.wire.runs import Estimate, RunInfo, RunQueued, RunRequest, RunSetup
from server.wire.upkeep import LoggedAction

router = APIRouter(tags=["staff"])

WhichRun = Annotated[int | None, Query(ge=1, le=MAX_ID, description="A finished run, in place of the usual one.")]


@router.post("/competitions", status_code=201)
def create_competition(new: NewCompetition, steps: StaffSteps, notes: NotesOnDates) -> CompetitionSaved:
    saved = steps.carry_out(steps.arena.creating(new))
    saved.notes += notes
    return saved


@router.patch("/competitions/{name}")
def change_competition(
    name: str, change: CompetitionChange, steps: StaffSteps, notes: NotesOnDates
) -> CompetitionSaved:
    saved = steps.carry_out(steps.arena.changing(name, change))
    saved.notes += notes
    return saved


@router.get("/competitions/{name}/extensions")
@open_to_tas
def list_extensions(name: str, caller: Staff, arena: TheArena) -> list[ExtensionInfo]:
    with arena.database.read() as session:
        return deadlines.list_extensions(session, competitions.get_competition(session, name))


@router.post("/competitions/{name}/extensions")
@open_to_tas
def extend(name: str, request: ExtensionRequest, steps: StaffSteps, notes: NotesOnDates) -> Extended:
    """Give students a deadline of their own, or take that away."""
    extended = steps.carry_out(Extend(name, request))
    extended.notes += notes
    return extended


@router.post("/competitions/{name}/runs", status_code=202)
@open_to_tas
def start_run(name: str, steps: StaffSteps, request: RunRequest | None = None) -> RunQueued:
    """Queue a run. It starts at once, or after the one that is going on."""
    return steps.carry_out(StartRun(name, request or RunRequest(), steps.arena.lobby.connected(name)))


@router.post("/runs/{run_id}/rerun", status_code=202)
def rerun(run_id: Id, steps: StaffSteps) -> RunQueued:
    """Queue a new run of this one's entrants, versions, seed and count, under today's settings."""
    return steps.carry_out(Rerun(run_id))


@router.get("/runs/{run_id}/setup")
def get_run_setup(run_id: Id, caller: Staff, arena: TheArena) -> RunSetup:
    """A run's settings, limits, seed and versions."""
    with arena.database.read() as session:
        return run_setup(session, run_id)


@router.post("/competitions/{name}/estimate")
def estimate(name: str, caller: Staff, arena: TheArena, request: RunRequest | None = None) -> Estimate:
    """The games, time and disk of the run that this request would start. Nothing is started."""
    with arena.database.read() as session:
        competition = competitions.get_competition(session, name)
        return estimate_run(session, competition, request or RunRequest(), set(arena.lobby.connected(name)))


@router.post("/competitions/{name}/cancel")
def cancel_runs(
    name: str,
    steps: StaffSteps,
    run: Annotated[int | None, Query(ge=1, le=MAX_ID, description="Only this one.")] = None,
) -> list[RunInfo]:
    """Stop the run that is going on, and any that waits. The leaderboard stays as it is."""
    return steps.carry_out(Cancel(name, run))


@router.post("/competitions/{name}/freeze")
def freeze(name: str, steps: StaffSteps, run: WhichRun = None) -> RunInfo:
    """Hold the leaderboard at a run, and make it the graded run. Slots are skipped until it is unfrozen."""
    return steps.carry_out(Freeze(name, run))


@router.delete("/competitions/{name}/freeze", status_code=204)
def unfreeze(name: str, steps: StaffSteps) -> None:
    steps.carry_out(Unfreeze(name))


@router.get("/competitions/{name}/failing")
@open_to_tas
def get_failing(name: str, caller: Staff, arena: TheArena, run: WhichRun = None) -> FailureReport:
    """Failing agents with their causes, those with outlying losses, and who hasn't entered."""
    with arena.database.read() as session:
        return failure_report(session, name, run)


@router.get("/competitions/{name}/gradebook")
def get_gradebook(name: str, caller: Staff, arena: TheArena, run: WhichRun = None) -> Gradebook:
    with arena.database.read() as session:
        return gradebook(session, name, run)


@router.get("/log")
def get_log(caller: Staff, arena: TheArena, limit: Annotated[int, Query(ge=1, le=10_000)] = 50) -> list[LoggedAction]:
    """Staff actions, newest first."""
    with arena.database.read() as session:
        return staff_log(session, limit)
