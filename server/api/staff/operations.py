"""Staff routes for looking after the server."""

from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse

from server.api.auth import Staff, StaffSteps, TheArena
from server.course.jobs import job_info, list_jobs
from server.http.backup_download import SQLITE, backup_file
from server.http.ids import Id
from server.upkeep.prune import Prune
from server.wire.upkeep import JobInfo, Pruned, PruneRequest

router = APIRouter(tags=["staff"])

_FILE: dict[str, Any] = {"response_class": FileResponse, "responses": {200: {"content": {SQLITE: {}}}}}


@router.post("/backup", **_FILE)
async def back_up(steps: StaffSteps, arena: TheArena) -> Response:
    """A consistent copy of the whole course, submissions included, as a SQLite file."""
    job_id = await to_thread.run_sync(steps.carry_out, arena.jobs.backups.step())
    return await backup_file(arena, job_id, {})


@router.post("/prune", response_model_exclude_none=True, responses={202: {"model": Pruned}})
def prune_games(request: PruneRequest, steps: StaffSteps, arena: TheArena, response: Response) -> Pruned:
    """Drop the records and output of old games. Standings, submissions, finals and frozen runs stay."""
    if request.dry_run:
        with arena.database.read() as session:
            return Prune(request).counted(session)
    pruned = arena.jobs.reply(steps.carry_out(Prune(request)))
    response.status_code = 202 if pruned.job else 200
    return pruned


@router.get("/jobs")
def get_jobs(_: Staff, arena: TheArena, limit: Annotated[int, Query(ge=1, le=10_000)] = 50) -> list[JobInfo]:
    """Backups, prunes, erasures and deletions, newest first."""
    with arena.database.read() as session:
        return list_jobs(session, limit)


@router.get("/jobs/{job}")
def get_job(job: Id, _: Staff, arena: TheArena) -> JobInfo:
    with arena.database.read() as session:
        return job_info(session, job)


@router.get("/jobs/{job}/file", **_FILE)
async def download_backup(job: Id, _: Staff, arena: TheArena) -> Response:
    """The file of a backup whose request was cut off."""
    return await backup_file(arena, job, {})
