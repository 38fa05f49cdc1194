"""Staff routes that remove things for good."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from server.api.auth import StaffSteps
from server.course.deletion.delete import DeleteCompetition
from server.course.deletion.erase import ErasePerson
from server.course.deletion.removal import RemovalStep
from server.wire.upkeep import Removal

router = APIRouter(tags=["staff"])

DryRun = Annotated[bool, Query(description="Only list what would go.")]

_REPLIES: dict[str, Any] = {"response_model_exclude_none": True, "responses": {202: {"model": Removal}}}


def _remove(step: RemovalStep, steps: StaffSteps, response: Response, dry_run: bool) -> Removal:
    if dry_run:
        with steps.arena.database.read() as session:
            return step.listed(session)
    removal = steps.arena.jobs.reply(steps.carry_out(step))
    response.status_code = 202 if removal.job else 200
    return removal


@router.delete("/people/{login}", **_REPLIES)
def erase(login: str, steps: StaffSteps, response: Response, dry_run: DryRun = False) -> Removal:
    """Remove a student's name, login, code and output. Their scores stay as anonymous rows."""
    return _remove(ErasePerson(login), steps, response, dry_run)


@router.delete("/competitions/{name}", **_REPLIES)
def remove_competition(name: str, steps: StaffSteps, response: Response, dry_run: DryRun = False) -> Removal:
    """Remove a competition with its runs and submissions, and free its name."""
    return _remove(DeleteCompetition(name), steps, response, dry_run)
