"""A student's own pages."""

from pathlib import PurePosixPath
from urllib.parse import quote

from anyio import to_thread
from fastapi import APIRouter, Response

from agent_sdk.agents.finding import MAIN, is_clutter
from agent_sdk.core.errors import UsageError, about
from agent_sdk.core.text import show
from server.admission import open_to_tas
from server.course.access.computers import list_computers
from server.course.competitions import get_competition, list_competitions
from server.course.errors import Checks
from server.course.teams import entrant_meant
from server.course.uploads import submissions
from server.grades.showing import status_for
from server.ids import Id
from server.play.keeping import FEEDBACK_GAMES
from server.results.entry import entrant_status
from server.results.practices import list_practices
from server.sandbox.archive import pack
from server.upkeep.libraries import installed_libraries
from server.web.forms.form import Form, Posted
from server.web.forms.route import FormRoute
from server.web.rendering import attachment_headers, page, redirect
from server.web.visitor import STAFF_ONLY, TheVisitor, Visitor

router = APIRouter(route_class=FormRoute)

VERDICT_SECONDS = 5.0  # after that, the page shows the verdict when it comes


@router.get("/me")
@open_to_tas
def own_page(visitor: TheVisitor) -> Response:
    caller = visitor.signed_in()
    if caller.staff:
        return redirect(visitor.request, "staff")
    with visitor.arena.database.read() as session:
        statuses = [
            entrant_status(session, each.name, caller.entrants[each.name].entrant_id, caller.login)
            for each in list_competitions(session)
            if each.name in caller.entrants
        ]
        computers = list_computers(session, visitor.arena.sign_ins, caller)
    return page(visitor, "student/me", statuses=statuses, computers=computers)


def _entry_page(visitor: Visitor, name: str, login: str | None = None) -> Response:
    with visitor.arena.database.read() as session:
        caller, competition = visitor.signed_in(), get_competition(session, name)
        entrant_id = entrant_meant(session, caller, competition, login).id
        entry = status_for(session, caller, name, login)
        played = entry.version_played and submissions.get_submission(
            session, competition, entrant_id, entry.version_played
        )
        practices = list_practices(session, name, entrant_id)
    connected = entrant_id in visitor.arena.lobby.connected(name)
    return page(
        visitor,
        "student/entry",
        entry=entry,
        login=login,
        played=played,
        practices=practices,
        connected=connected,
        kept=FEEDBACK_GAMES,
        libraries=installed_libraries(visitor.arena.config.sandbox),
    )


@router.get("/me/{name}")
@open_to_tas
def entry_page(name: str, visitor: TheVisitor) -> Response:
    if (caller := visitor.signed_in()).staff and name not in caller.entrants:
        return redirect(visitor.request, f"staff/competitions/{quote(name)}/entrants")
    return _entry_page(visitor, name)


@router.get("/staff/competitions/{name}/entrants/{login}", dependencies=STAFF_ONLY)
@open_to_tas
def entry_page_for_staff(name: str, login: str, visitor: TheVisitor) -> Response:
    return _entry_page(visitor, name, login)


def chosen_upload(form: Form) -> tuple[bytes, str]:
    """One zip, or loose files."""
    chosen = {PurePosixPath(name.replace("\\", "/")).name: content for name, content in form.files("files").items()}
    checks, class_name = Checks(), form["class_name"]
    with checks.field("files"):
        if not chosen:
            raise UsageError("choose a Python file or a zip to upload")
    with checks.field("class_name"):
        if class_name and not class_name.isidentifier():
            raise UsageError(f"{show(class_name)} is not a class's name")
    checks.finish()
    chosen = {name: content for name, content in chosen.items() if not is_clutter(name)}
    only = min(chosen) if len(chosen) == 1 else ""
    return chosen[only] if only.lower().endswith(".zip") else pack(chosen), f"{MAIN}:{class_name}"


def entry_page_of(name: str, login: str | None) -> str:
    return f"me/{name}" if login is None else f"staff/competitions/{name}/entrants/{quote(login)}"


@router.post("/me/{name}/submissions")
async def upload(name: str, visitor: TheVisitor, form: Posted) -> Response:
    caller, login = visitor.signed_in(), form["login"] or None
    with about("files"):
        archive, main = await to_thread.run_sync(chosen_upload, form)
        stored = await visitor.arena.submit(caller, name, login, archive, main, seconds=VERDICT_SECONDS)
    return form.done(f"Version {stored.version} is stored.", at=entry_page_of(name, login), good=False)


@router.post("/me/{name}/submissions/{version}/revert")
def revert(name: str, version: Id, visitor: TheVisitor, form: Posted) -> Response:
    caller, login = visitor.signed_in(), form["login"] or None
    with visitor.arena.database.write() as session:
        submissions.revert_to(session, caller, name, login, version)
    return form.done(f"Version {version} plays from the next run on.", at=entry_page_of(name, login))


@router.get("/me/{name}/submissions/{version}.zip")
def download_version(name: str, version: Id, visitor: TheVisitor, login: str | None = None) -> Response:
    with visitor.arena.database.read() as session:
        entrant_id = entrant_meant(session, visitor.signed_in(), get_competition(session, name), login).id
        archive = submissions.archive_of(session, name, entrant_id, version)
    return Response(archive, media_type="application/zip", headers=attachment_headers(f"{name}-v{version}.zip"))
