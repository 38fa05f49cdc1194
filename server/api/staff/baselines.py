"""Staff routes for baselines."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from server.api.access import Staff, TheArena
from server.api.submissions import ZIP_BODY, Main
from server.course import baselines
from server.wire.submissions import BaselineInfo

router = APIRouter(prefix="/competitions/{name}/baselines", tags=["staff"])


@router.post("", status_code=201, openapi_extra=ZIP_BODY)
async def add_baseline(
    name: str,
    caller: Staff,
    arena: TheArena,
    request: Request,
    main: Main = "agent.py",
    called: Annotated[str | None, Query(max_length=200, description="In place of the agent's own name.")] = None,
) -> BaselineInfo:
    """Upload a zip as a baseline. Once its trial accepts it, it replaces any baseline with the same name."""
    return await arena.add_baseline(caller, name, await request.body(), main, called)


@router.get("")
def list_baselines(name: str, caller: Staff, arena: TheArena) -> list[BaselineInfo]:
    """Those that play, and then the last that was added, if it is pending or was rejected."""
    with arena.database.read() as session:
        return baselines.list_baselines(session, name)


@router.delete("/{baseline:path}")
def remove_baseline(name: str, baseline: str, caller: Staff, arena: TheArena) -> BaselineInfo:
    """By its name or its id. The runs that it played in stay as they are."""
    with arena.database.write() as session:
        return baselines.remove_baseline(session, caller, name, baseline)
