"""Staff routes for competitions and runs."""

from typing import Annotated

from fastapi import APIRouter, Query

from server.api.access import Staff, TheArena
from server.course import competitions, deadlines
from server.course.audit import staff_log
from server.ids import MAX_ID, Id
from server.results.failing import troubles
from server.results.gradebook import gradebook
from server.schedule import control
from server.schedule.queue import request_run, run_queued
from server.schedule.rerun import request_rerun, run_setup
from server.schedule.sizing import estimate_run
from server.wire.competitions import (
    CompetitionChange,
    CompetitionSaved,
    Extended,
    ExtensionInfo,
    ExtensionRequest,
    NewCompetition,
)
from server.wire.grades import Gradebook, Troubles
from server.wire.runs import Estimate, RunInfo, RunQueued, RunRequest, RunSetup
from server.wire.upkeep import LoggedAction

router = APIRouter(tags=["staff"])

WhichRun = Annotated[int | None, Query(ge=1, le=MAX_ID, description="A finished run, in place of the latest.")]


@router.post("/competitions", status_code=201)
def create_competition(new: NewCompetition, caller: Staff, arena: TheArena) -> CompetitionSaved:
    return arena.create_competition(caller, new)


@router.patch("/competitions/{name}")
def change_competition(name: str, change: CompetitionChange, caller: Staff, arena: TheArena) -> CompetitionSaved:
    with arena.database.write() as session:
        return arena.with_warnings(competitions.change_competition(session, caller, name, change))


@router.get("/competitions/{name}/extensions")
def list_extensions(name: str, caller: Staff, arena: TheArena) -> list[ExtensionInfo]:
    with arena.database.read() as session:
        return deadlines.list_extensions(session, competitions.get_competition(session, name))


@router.post("/competitions/{name}/extensions")
def extend(name: str, request: ExtensionRequest, caller: Staff, arena: TheArena) -> Extended:
    """Give one entrant its own deadline, or take that away."""
    with arena.database.write() as session:
        return deadlines.extend(session, caller, competitions.get_competition(session, name, lock=True), request)


@router.post("/competitions/{name}/runs", status_code=202)
def start_run(name: str, caller: Staff, arena: TheArena, request: RunRequest | None = None) -> RunQueued:
    """Queue a run. It starts at once, or after the one that is going on."""
    with arena.database.write() as session:
        run = run_queued(session, request_run(session, caller, name, request or RunRequest()))
    arena.scheduler.wake()
    return run


@router.post("/runs/{run_id}/rerun", status_code=202)
def rerun(run_id: Id, caller: Staff, arena: TheArena) -> RunQueued:
    """Queue a new run of this one's entrants, versions, seed and count, under today's settings."""
    with arena.database.write() as session:
        run = request_rerun(session, caller, run_id)
    arena.scheduler.wake()
    return run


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
    caller: Staff,
    arena: TheArena,
    run: Annotated[int | None, Query(ge=1, le=MAX_ID, description="Only this one.")] = None,
) -> list[RunInfo]:
    """Stop the run that is going on, and any that waits. The leaderboard stays as it is."""
    with arena.database.write() as session:
        runs = control.cancel_runs(session, caller, name, run)
    arena.scheduler.wake()
    return runs


@router.post("/competitions/{name}/freeze")
def freeze(name: str, caller: Staff, arena: TheArena, run: WhichRun = None) -> RunInfo:
    """Hold the leaderboard and the export at a run. Slots are skipped until it is unfrozen."""
    with arena.database.write() as session:
        return control.freeze(session, caller, name, run)


@router.delete("/competitions/{name}/freeze", status_code=204)
def unfreeze(name: str, caller: Staff, arena: TheArena) -> None:
    with arena.database.write() as session:
        control.unfreeze(session, caller, name)


@router.get("/competitions/{name}/failing")
def get_failing(name: str, caller: Staff, arena: TheArena, run: WhichRun = None) -> Troubles:
    """Failing agents with their causes, those with outlying losses, and who hasn't entered."""
    with arena.database.read() as session:
        return troubles(session, name, run)


@router.get("/competitions/{name}/gradebook")
def get_gradebook(name: str, caller: Staff, arena: TheArena, run: WhichRun = None) -> Gradebook:
    with arena.database.read() as session:
        return gradebook(session, name, run)


@router.get("/log")
def get_log(caller: Staff, arena: TheArena, limit: Annotated[int, Query(ge=1, le=10_000)] = 50) -> list[LoggedAction]:
    """Staff actions, newest first."""
    with arena.database.read() as session:
        return staff_log(session, limit)
