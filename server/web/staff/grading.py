"""The Grades page: the draft and its release, a run's figures, a course's own gradebook, and the code."""

from pathlib import PurePath

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from agent_sdk.client.wire import Request
from agent_sdk.core.errors import UsageError, about
from agent_sdk.core.text import count
from server.course.competitions import competition_info, get_competition
from server.course.errors import Checks
from server.grades.code import list_code, zip_code
from server.grades.filling import fill_gradebook
from server.grades.gradebook import exported_run, gradebook
from server.grades.marking import SetGrade
from server.grades.releases import ReleaseGrades
from server.grades.reports import draft_grades
from server.http.ids import MAX_ID, Id, OptionalId
from server.lms.deliveries import deliveries
from server.results.leaderboard import get_run, run_info
from server.web.forms.form import Posted
from server.web.forms.receipts import Download
from server.web.forms.route import FormRoute
from server.web.rendering import attachment_headers, download, page
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor
from server.wire.grades import FillRequest
from server.wire.grading import NewOverride
from server.wire.lms import tally

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)


@router.get("/competitions/{name}/grades")
def grades_page(name: str, visitor: TheVisitor, run: OptionalId = None) -> Response:
    """With `run`, it is about that run alone, in place of the draft."""
    with visitor.arena.database.read() as session:
        competition = get_competition(session, name)
        shown = exported_run(session, competition, run)
        return page(
            visitor,
            "staff/grades",
            competition=competition_info(competition),
            run=shown and run_info(shown),
            book=shown and gradebook(session, name, shown.id),
            draft=None if run else draft_grades(session, name),
            sent=[] if run else deliveries(session, name),
            tally=tally,
        )


@router.post("/competitions/{name}/grades/releases")
def release_grades(name: str, caller: Staff, form: Posted) -> Response:
    with about("logins"):
        message, *notes = form.carry_out(caller, ReleaseGrades(name, form.logins("logins")), ask=True).notes
    return form.done(message, notes=notes)


@router.post("/competitions/{name}/grades/overrides")
def set_grade(name: str, caller: Staff, form: Posted) -> Response:
    given = {"login": form["login"], "points": None if form["clear"] else form["points"], "why": form["why"]}
    message, *notes = form.carry_out(caller, SetGrade(name, form.read(NewOverride, given))).notes
    return form.done(message, notes=notes)


@router.get("/competitions/{name}/gradebook.csv")
def download_gradebook(name: str, visitor: TheVisitor, run: OptionalId = None) -> Response:
    with visitor.arena.database.read() as session:
        book = gradebook(session, name, run)
    return download(book.csv(), f"{name}-grades-run-{book.run}.csv")


class _OpenedRun(Request):
    run: int | None = Field(ge=1, le=MAX_ID)


@router.post("/competitions/{name}/fill")
def fill_column(name: str, visitor: TheVisitor, form: Posted) -> Response:
    checks, file, run_id = Checks(), None, form.read(_OpenedRun, {"run": form["run"] or None}).run
    with checks.field("gradebook"):
        if (file := form.text_file("gradebook")) is None:
            raise UsageError("choose the gradebook that Canvas, Moodle or Brightspace exported")
    filename, text = file or ("", "")
    given = {"column": form["column"]}
    given |= {each: form[each] for each in ("value", "points", "scale", "too_close", "late_penalty") if form[each]}
    request = form.read_rest(FillRequest, given | {"filename": filename, "text": text}, checks)
    with (
        visitor.arena.database.read() as session,
        checks.field("gradebook" if request.column or not file else "column"),
    ):
        filled = fill_gradebook(session, name, request, run_id)
    checks.finish()
    unmatched = {
        filled.absent: filled.not_played,
        "Only in the file": filled.only_in_file,
        "Only here": filled.only_in_arena,
    }
    source = f"run-{filled.run}" if filled.run else "released"
    return form.done(
        f"Filled {count(filled.filled, 'cell')} of {filled.column} from {filled.source}.",
        notes=[*filled.notes, *(f"{what}: {', '.join(who)}." for what, who in unmatched.items() if who)],
        download=Download("Download the filled gradebook", f"{PurePath(filename).stem}-{source}.csv", filled.text),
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
        findings = list_code(session, get_run(session, run_id).competition.name, run_id).sentences()
    found = f"The check of run {run_id} for copies has {count(len(findings), 'finding')}."
    return form.done(found, notes=findings, good=not findings)
