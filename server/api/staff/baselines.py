"""Staff routes for baselines."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request

from server.api.auth import Staff, StaffSteps, TheArena
from server.api.submissions import ZIP_BODY, Main
from server.course.uploads import baselines
from server.course.uploads.archives import Upload
from server.wire.submissions import BaselineInfo

router = APIRouter(prefix="/competitions/{name}/baselines", tags=["staff"])


@router.post("", status_code=201, openapi_extra=ZIP_BODY)
async def add_baseline(
    name: str,
    steps: StaffSteps,
    request: Request,
    main: Main = "agent.py",
    called: Annotated[str | None, Query(max_length=200, description="In place of the agent's own name.")] = None,
) -> BaselineInfo:
    """Upload a zip as a baseline. Once its trial accepts it, it replaces any baseline with the same name.

    The preview says which that is. Without `called`, the trial may be held first, to learn the agent's own name.
    """
    upload = await to_thread.run_sync(Upload.read, await request.body(), main)
    step = await to_thread.run_sync(steps.arena.adding_baseline, name, upload, called)
    stored = await to_thread.run_sync(steps.carry_out, step)
    return await steps.arena.try_baseline(stored)


@router.get("")
def list_baselines(name: str, caller: Staff, arena: TheArena) -> list[BaselineInfo]:
    """Those that play, and then the last that was added, if it is pending or was rejected."""
    with arena.database.read() as session:
        return baselines.list_baselines(session, name)


@router.delete("/{baseline:path}")
def remove_baseline(name: str, baseline: str, steps: StaffSteps) -> BaselineInfo:
    """By its name or its id. The runs that it played in stay as they are."""
    return steps.carry_out(baselines.RemoveBaseline(name, baseline))
