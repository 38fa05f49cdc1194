"""Staff routes for a course as a folder."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response

from server.api.auth import Staff, StaffSteps, TheArena
from server.api.submissions import ZIP_BODY
from server.course_folder import dumping
from server.course_folder.applying import ApplyCourse
from server.course_folder.reading import read_course_zip
from server.grades.step_effects import preview_of
from server.wire.course_folder import CourseApplied

router = APIRouter(prefix="/course", tags=["staff"])


@router.post("", openapi_extra=ZIP_BODY)
async def apply_course(
    steps: StaffSteps,
    request: Request,
    dry_run: Annotated[bool, Query(description="Only say what it would do.")] = False,
) -> CourseApplied:
    """Make the labs what a zip of a course's folder says, all or nothing. It deletes no competition."""

    def apply(content: bytes) -> CourseApplied:
        arena = steps.arena
        step = ApplyCourse(arena.database, steps.caller, read_course_zip(content), arena.creating, arena.changing)
        if not dry_run:
            return steps.carry_out(step)
        preview = preview_of(arena.database, steps.caller, step)
        with arena.database.read() as session:
            return step.outcome(session, preview, applied=False)

    return await to_thread.run_sync(apply, await request.body())


@router.get("", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
def dump_course(caller: Staff, arena: TheArena) -> Response:
    """The labs as a zip of a course's folder, with their secret baselines and game files."""
    with arena.database.read() as session:
        return Response(dumping.dump_course(session), media_type="application/zip")
