"""Routes for an entrant's submissions."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from server.api.auth import ActingFor, Anyone, TheArena, Whose
from server.course.uploads import submissions
from server.grades.reports import status_for
from server.http.ids import Id
from server.http.permissions import open_to_tas
from server.wire.submissions import Status, SubmissionInfo

router = APIRouter(prefix="/competitions/{name}", tags=["entrants"])

ZIP: dict[str, Any] = {"content": {"application/zip": {"schema": {"type": "string", "format": "binary"}}}}
ZIP_BODY = {"requestBody": ZIP | {"required": True}}
Main = Annotated[str, Query(max_length=400, description="FILE or FILE:Class within the zip.")]


@router.post("/submissions", status_code=201, openapi_extra=ZIP_BODY)
async def submit(
    name: str,
    _: ActingFor,  # so that the wrong caller is refused before the body is read
    caller: Anyone,
    arena: TheArena,
    request: Request,
    login: Whose = None,
    main: Main = "agent.py",
) -> SubmissionInfo:
    """Upload a zip as a new version. If its trial takes long, the verdict is `pending`: ask again by its version."""
    return await arena.submit(caller, name, login, await request.body(), main)


@router.get("/submissions/{version}")
@open_to_tas
def get_submission(name: str, version: Id, entrant_id: ActingFor, arena: TheArena) -> SubmissionInfo:
    with arena.database.read() as session:
        return submissions.version_info(session, name, entrant_id, version)


@router.get("/submissions/{version}/archive", response_class=Response, responses={200: ZIP})
def download_submission(name: str, version: Id, entrant_id: ActingFor, arena: TheArena) -> Response:
    with arena.database.read() as session:
        return Response(submissions.archive_of(session, name, entrant_id, version), media_type="application/zip")


@router.post("/submissions/{version}/revert")
def revert_to_submission(
    name: str, version: Id, caller: Anyone, arena: TheArena, login: Whose = None
) -> SubmissionInfo:
    """Go back to an accepted version. It plays until a newer one is accepted."""
    with arena.database.write() as session:
        return submissions.revert_to(session, caller, name, login, version)


@router.get("/status")
@open_to_tas
def get_status(name: str, caller: Anyone, arena: TheArena, login: Whose = None) -> Status:
    """The entrant's versions, rank, latest faults and output, and the student's released grade."""
    with arena.database.read() as session:
        return status_for(session, caller, name, login)
