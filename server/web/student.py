"""A student's own pages."""

from pathlib import PurePosixPath

from anyio import to_thread
from fastapi import APIRouter, Response

from agent_sdk.agents.finding import MAIN, is_clutter
from agent_sdk.core.errors import UsageError, about
from server.course import submissions
from server.course.competitions import list_competitions
from server.course.people import entrant_meant
from server.ids import Id
from server.results.entry import entrant_status
from server.sandbox.archive import pack
from server.web.forms.form import Form, Posted
from server.web.forms.route import FormRoute
from server.web.rendering import HEADERS, page, redirect
from server.web.visitor import TheVisitor, Visitor

router = APIRouter(route_class=FormRoute)


@router.get("/me")
def own_page(visitor: TheVisitor) -> Response:
    caller = visitor.signed_in()
    if caller.entrant_id is None:
        return redirect(visitor.request, "staff")
    with visitor.arena.database.read() as session:
        statuses = [
            entrant_status(session, each.name, caller.within(each.name).entrant_id or caller.entrant_id)
            for each in list_competitions(session)
        ]
    return page(visitor, "student/me", statuses=statuses)


def _entry_page(visitor: Visitor, name: str, login: str | None = None) -> Response:
    with visitor.arena.database.read() as session:
        entry = entrant_status(session, name, entrant_meant(session, visitor.signed_in(), name, login))
    return page(visitor, "student/entry", entry=entry, login=login)


@router.get("/me/{name}")
def entry_page(name: str, visitor: TheVisitor) -> Response:
    return _entry_page(visitor, name)


@router.get("/staff/competitions/{name}/entrants/{login}")
def entry_page_for_staff(name: str, login: str, visitor: TheVisitor) -> Response:
    return _entry_page(visitor, name, login)


def chosen_upload(form: Form) -> tuple[bytes, str]:
    """One zip, or loose files."""
    chosen = {PurePosixPath(name.replace("\\", "/")).name: content for name, content in form.files("files").items()}
    if not chosen:
        raise UsageError("choose a Python file or a zip to upload")
    chosen = {name: content for name, content in chosen.items() if not is_clutter(name)}
    only = min(chosen) if len(chosen) == 1 else ""
    zipped = only.lower().endswith(".zip")
    class_name = form["class_name"]
    return chosen[only] if zipped else pack(chosen), f"{MAIN}:{class_name}"


@router.post("/me/{name}/submissions")
async def upload(name: str, visitor: TheVisitor, form: Posted) -> Response:
    entrant_id = visitor.signed_in().within(name).as_entrant()
    with about("files"):
        stored = await visitor.arena.submit(name, entrant_id, *await to_thread.run_sync(chosen_upload, form))
    return form.done(f"Version {stored.version} is stored.", at=f"me/{name}")


@router.post("/me/{name}/submissions/{version}/revert")
def revert(name: str, version: Id, visitor: TheVisitor, form: Posted) -> Response:
    with visitor.arena.database.write() as session:
        submissions.revert_to(session, name, visitor.signed_in().within(name).as_entrant(), version)
    return form.done(f"Version {version} plays from the next run on.", at=f"me/{name}")


@router.get("/me/{name}/submissions/{version}.zip")
def download_version(name: str, version: Id, visitor: TheVisitor, login: str | None = None) -> Response:
    with visitor.arena.database.read() as session:
        archive = submissions.archive_of(
            session, name, entrant_meant(session, visitor.signed_in(), name, login), version
        )
    return Response(archive, media_type="application/zip", headers=HEADERS)
