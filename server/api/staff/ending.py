"""Staff routes that remove things for good."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from server.api.access import Staff, TheArena
from server.course.ending.delete import delete_competition
from server.course.ending.erase import erase_person
from server.patience import slow_json
from server.wire.upkeep import Removal

router = APIRouter(tags=["staff"])

DryRun = Annotated[bool, Query(description="Only list what would go.")]


@router.delete("/people/{login}", response_model=Removal)
async def erase(login: str, caller: Staff, arena: TheArena, dry_run: DryRun = False) -> Response:
    """Remove a student's name, login, code and output. Their scores stay as anonymous rows."""
    return await slow_json(partial(erase_person, arena.database, caller, login, dry_run=dry_run))


@router.delete("/competitions/{name}", response_model=Removal)
async def remove_competition(name: str, caller: Staff, arena: TheArena, dry_run: DryRun = False) -> Response:
    """Remove a competition with its runs and submissions, and free its name."""
    return await slow_json(partial(delete_competition, arena.database, caller, name, dry_run=dry_run))
