"""Staff routes for grading."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from server.api.access import Staff, TheArena
from server.api.staff.competitions import WhichRun
from server.grades.code import list_code, zip_code
from server.grades.filling import fill_gradebook
from server.ids import MAX_ID
from server.wire.grades import CodeListing, Filled, FillRequest

router = APIRouter(prefix="/competitions/{name}", tags=["staff"])

PlayedIn = Annotated[int | None, Query(ge=1, le=MAX_ID, description="A finished run, in place of today's versions.")]


@router.post("/gradebook/fill")
def fill_column(name: str, request: FillRequest, caller: Staff, arena: TheArena, run: WhichRun = None) -> Filled:
    """Fill one column of a gradebook from Canvas, Moodle or Brightspace. Nothing is stored."""
    with arena.database.read() as session:
        return fill_gradebook(session, name, request, run)


@router.get("/code")
def get_code(name: str, caller: Staff, arena: TheArena, run: PlayedIn = None) -> CodeListing:
    """The folders of `code.zip`, and those whose code is the same but for comments and layout."""
    with arena.database.read() as session:
        return list_code(session, name, run)


@router.get("/code.zip", response_class=StreamingResponse, responses={200: {"content": {"application/zip": {}}}})
def download_code(name: str, caller: Staff, arena: TheArena, run: PlayedIn = None) -> StreamingResponse:
    """A folder for each entrant, named by login."""
    with arena.database.read() as session:
        return StreamingResponse(zip_code(session, name, run), media_type="application/zip")
