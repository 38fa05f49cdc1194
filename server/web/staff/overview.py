"""The staff's first page: the competitions, the server's health and upkeep, and the log."""

from pathlib import Path
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Response

from agent_sdk.core.text import count
from agent_sdk.games.origins import is_edited
from agent_sdk.games.registry import catalogue, listed_files, loading_problems
from server.course.audit import staff_log
from server.course.competitions import competition_info, list_competitions
from server.course.jobs import list_jobs
from server.http.backup_download import backup_file
from server.http.ids import Id
from server.http.permissions import open_to_tas
from server.store.models import now
from server.upkeep.health import check_health
from server.upkeep.prune import Prune
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.rendering import attachment_headers, page
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor
from server.wire.upkeep import JobReply, PruneRequest

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)

_JOBS_SHOWN = 10


def note_if_unfinished(reply: JobReply) -> str | None:
    return f"Job {reply.job} has started. The staff page shows how it stands." if reply.job else None


@router.get("")
@open_to_tas
def overview(visitor: TheVisitor, actions: Annotated[int, Query(ge=1, le=10_000)] = 20) -> Response:
    arena = visitor.arena
    with arena.database.read() as session:
        every = [competition_info(each) for each in list_competitions(session)]
        log = staff_log(session, actions)
        jobs = list_jobs(session, _JOBS_SHOWN)
    health = check_health(arena.database, arena.scheduler)
    return page(
        visitor,
        "staff/overview",
        health=health,
        competitions=every,
        games=catalogue(),
        edited=sorted(Path(origin.path).name for origin in listed_files() if is_edited(origin)),
        unloaded=loading_problems(),
        jobs=[(job, arena.jobs.backups.is_waiting(job.id)) for job in jobs],
        log=log,
        more=len(log) == actions,
    )


@router.post("/prune")
def prune_games(caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    request = form.read(PruneRequest, {"older_than_days": form["older_than_days"]})
    pruned = visitor.arena.jobs.reply(form.carry_out(caller, Prune(request)))
    return form.done(note_if_unfinished(pruned) or f"Pruned {count(pruned.games, 'game')}.")


@router.get("/backup")
async def back_up(caller: Staff, visitor: TheVisitor) -> Response:
    job_id = await to_thread.run_sync(visitor.arena.carry_out, caller, visitor.arena.jobs.backups.step())
    return await download_backup(job_id, visitor)


@router.get("/jobs/{job}/file")
async def download_backup(job: Id, visitor: TheVisitor) -> Response:
    return await backup_file(visitor.arena, job, attachment_headers(f"arena-{now():%Y-%m-%d}.db"))
