"""Staff routes for grading."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from server.api.auth import Staff, StaffSteps, TheArena
from server.api.staff.competitions import WhichRun
from server.grades.code import list_code, zip_code
from server.grades.filling import fill_gradebook
from server.grades.marking import EnterMarks, SetGrade
from server.grades.releases import ReleaseGrades
from server.grades.reports import draft_grades
from server.grades.writeups import Format, read_writeup
from server.http.ids import MAX_ID
from server.http.permissions import open_to_tas
from server.wire.grades import CodeListing, Filled, FillRequest
from server.wire.grading import DraftGrades, NewMarks, NewOverride, Noted, Released, ReleaseRequest
from server.wire.writeups import MEDIA_TYPES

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


@router.get("/grades")
def get_draft_grades(name: str, caller: Staff, arena: TheArena) -> DraftGrades:
    """Each student's draft grade, and how it differs from the released one."""
    with arena.database.read() as session:
        return draft_grades(session, name)


@router.post("/grades/marks")
@open_to_tas
def enter_marks(name: str, request: NewMarks, steps: StaffSteps) -> Noted:
    """Give points for parts that staff mark. Each mark goes to the student's whole team."""
    return steps.carry_out(EnterMarks(name, request.marks))


@router.get(
    "/grades/writeups/{login}",
    response_class=Response,
    responses={200: {"content": {each: {} for each in MEDIA_TYPES.values()}}},
)
@open_to_tas
def get_writeup(name: str, login: str, caller: Staff, arena: TheArena, format: Format | None = None) -> Response:
    """The `writeup.md` or `writeup.pdf` in a student's graded upload. `format` chooses, if it has both."""
    with arena.database.read() as session:
        writeup = read_writeup(session, name, login, format)
    return Response(writeup.content, media_type=writeup.media_type, headers=writeup.download_headers)


@router.post("/grades/overrides")
def set_grade(name: str, request: NewOverride, steps: StaffSteps) -> Noted:
    """Set one student's whole draft grade, or let it follow the rubric again."""
    return steps.carry_out(SetGrade(name, request))


@router.post("/grades/releases")
def release_grades(name: str, steps: StaffSteps, request: ReleaseRequest | None = None) -> Released:
    """Store the draft's rows for good, and show each student theirs."""
    return steps.carry_out(ReleaseGrades(name, request.logins if request else []))
