"""One run's grades: as a table, as a CSV, in a gradebook of the course's own, and the code behind them."""

from pathlib import PurePath

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import count
from server.course.competitions import competition_info, get_competition
from server.course.errors import Checks
from server.grades.code import list_code, zip_code
from server.grades.filling import fill_gradebook
from server.grades.gradebook import exported_run, gradebook
from server.ids import Id, OptionalId
from server.results.leaderboard import get_run, run_info
from server.web.forms.form import Posted
from server.web.forms.receipts import Download
from server.web.forms.route import FormRoute
from server.web.rendering import attachment_headers, download, page
from server.web.visitor import STAFF_ONLY, TheVisitor
from server.wire.grades import FillRequest

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)


@router.get("/competitions/{name}/grades")
def grades_page(name: str, visitor: TheVisitor, run: OptionalId = None) -> Response:
    with visitor.arena.database.read() as session:
        competition = get_competition(session, name)
        shown = exported_run(session, competition, run)
        return page(
            visitor,
            "staff/grades",
            competition=competition_info(competition),
            run=shown and run_info(shown),
            book=shown and gradebook(session, name, shown.id),
        )


@router.get("/competitions/{name}/gradebook.csv")
def download_gradebook(name: str, visitor: TheVisitor, run: OptionalId = None) -> Response:
    with visitor.arena.database.read() as session:
        book = gradebook(session, name, run)
    return download(book.csv(), f"{name}-grades-run-{book.run}.csv")


@router.post("/runs/{run_id}/fill")
def fill_column(run_id: Id, visitor: TheVisitor, form: Posted) -> Response:
    checks, file = Checks(), None
    with checks.field("gradebook"):
        if (file := form.text_file("gradebook")) is None:
            raise UsageError("choose the gradebook that Canvas, Moodle or Brightspace exported")
    filename, text = file or ("", "")
    given = {"column": form["column"], "value": form["value"]}
    given |= {name: form[name] for name in ("points", "scale", "too_close", "late_penalty") if form[name]}
    request = form.read_rest(FillRequest, given | {"filename": filename, "text": text}, checks)
    with (
        visitor.arena.database.read() as session,
        checks.field("gradebook" if request.column or not file else "column"),
    ):
        filled = fill_gradebook(session, get_run(session, run_id).competition.name, request, run_id)
    checks.finish()
    unmatched = {
        "Not in the run, so left out": filled.not_played,
        "Only in the file": filled.only_in_file,
        "Only here": filled.only_in_arena,
    }
    return form.done(
        f"Filled {count(filled.filled, 'cell')} of {filled.column} from run {run_id}.",
        notes=[*filled.notes, *(f"{what}: {', '.join(who)}." for what, who in unmatched.items() if who)],
        download=Download("Download the filled gradebook", f"{PurePath(filename).stem}-run-{run_id}.csv", filled.text),
    )


@router.get("/runs/{run_id}/code.zip")
def download_code(run_id: Id, visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        name = get_run(session, run_id).competition.name
        headers = attachment_headers(f"{name}-code-run-{run_id}.zip")
        return StreamingResponse(zip_code(session, name, run_id), media_type="application/zip", headers=headers)


@router.post("/runs/{run_id}/same-code")
def find_same_code(run_id: Id, visitor: TheVisitor, form: Posted) -> Response:
    with visitor.arena.database.read() as session:
        same = list_code(session, get_run(session, run_id).competition.name, run_id).same
    found = f"In run {run_id}, {count(len(same), 'group')} sent the same code but for comments and layout."
    return form.done(found, notes=[", ".join(group) for group in same], good=not same)
