"""Staff routes that remove things for good."""

from typing import Annotated

from fastapi import APIRouter, Query

from server.api.access import Staff, TheArena
from server.course.ending.delete import delete_competition
from server.course.ending.erase import erase_person
from server.wire.upkeep import Removal

router = APIRouter(tags=["staff"])

DryRun = Annotated[bool, Query(description="Only list what would go.")]


@router.delete("/people/{login}")
def erase(login: str, caller: Staff, arena: TheArena, dry_run: DryRun = False) -> Removal:
    """Remove a student's name, login, code and output. Their scores stay as anonymous rows."""
    return erase_person(arena.database, caller, login, dry_run=dry_run)


@router.delete("/competitions/{name}")
def remove_competition(name: str, caller: Staff, arena: TheArena, dry_run: DryRun = False) -> Removal:
    """Remove a competition with its runs and submissions, and free its name."""
    return delete_competition(arena.database, caller, name, dry_run=dry_run)
