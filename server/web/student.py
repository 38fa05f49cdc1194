"""A student's own pages."""

from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import quote

from anyio import to_thread
from fastapi import APIRouter, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.agents.finding import is_clutter
from agent_sdk.core.errors import ArenaError, UsageError, about
from agent_sdk.core.text import printable
from agent_sdk.tournament.explain_review import tell_verdict
from server.course.auth.device_tokens import list_computers
from server.course.auth.tokens import Caller
from server.course.competitions import competition_info, get_competition, list_competitions
from server.course.errors import Checks, Forbidden, NotFound
from server.course.teams import entrant_meant, members
from server.course.uploads import submissions
from server.course.uploads.versions import graded_versions
from server.grades.releases import released_grades
from server.grades.reports import status_for
from server.grades.writeups import writeups_in
from server.http.ids import Id
from server.http.permissions import open_to_tas
from server.play.retention import FEEDBACK_GAMES
from server.results.entry import entrant_status
from server.results.games import own_participant
from server.results.leaderboard import get_run
from server.results.practices import list_practices
from server.results.review.choosing import reviewable
from server.sandbox.archive import pack, unpack
from server.sandbox.layout import arrange, main_from
from server.store.models import Archive, Competition, Participant, Submission
from server.upkeep.libraries import installed_libraries
from server.web.forms.form import Form, Posted
from server.web.forms.route import FormRoute
from server.web.rendering import attachment_headers, page, redirect
from server.web.visitor import TheVisitor, Visitor
from server.wire.submissions import Status, SubmissionInfo
from server.wire.writeups import is_writeup

router = APIRouter(route_class=FormRoute)

VERDICT_SECONDS = 5.0  # after that, the page shows the verdict when it comes


def _own_status(session: Session, caller: Caller, competition: Competition) -> Status:
    """Also for a student who is withdrawn, and may still have a grade."""
    status = entrant_status(session, competition.name, caller.entrants[competition.name].entrant_id, caller.login)
    status.grade = released_grades(session, competition.id, caller.person_id).get(caller.login)
    return status


def _version_played(session: Session, run_id: int, key: str) -> Submission | None:
    return session.scalar(
        select(Submission).join(Participant).where(Participant.run_id == run_id, Participant.key == key)
    )


@router.get("/me")
@open_to_tas
def own_page(visitor: TheVisitor) -> Response:
    caller = visitor.signed_in()
    if caller.staff:
        return redirect(visitor.request, "staff")
    with visitor.arena.database.read() as session:
        statuses = [
            _own_status(session, caller, each) for each in list_competitions(session) if each.name in caller.entrants
        ]
        computers = list_computers(session, visitor.arena.sign_ins, caller)
    return page(visitor, "student/me", statuses=statuses, computers=computers)


def logins_of(session: Session, competition_id: int, entrant_id: int) -> str:
    """How a page names an entrant to staff. Empty if no run takes it."""
    return ", ".join(person.login for person in members(session, competition_id).get(entrant_id, ()))


def show_entry(visitor: Visitor, name: str, login: str | None = None) -> Response:
    with visitor.arena.database.read() as session:
        caller, competition = visitor.signed_in(), get_competition(session, name)
        entrant_id = entrant_meant(session, caller, competition, login).id
        entry = status_for(session, caller, name, login)
        played = _version_played(session, entry.run.id, entry.standing.id) if entry.run and entry.standing else None
        graded = graded_versions(session, competition, entrant_id).get(entrant_id)
        writeups = list(writeups_in(session, graded.digest).values()) if graded else []
        logins = logins_of(session, competition.id, entrant_id) if login else ""
        practices = list_practices(session, name, entrant_id)
        reviewed = None
        with suppress(ArenaError):  # the page then offers no review
            reviewed = reviewable(session, competition, entrant_id)
    review = visitor.arena.reviews.ready(reviewed) if reviewed else None
    connected = entrant_id in visitor.arena.lobby.connected(name)
    return page(
        visitor,
        "student/entry",
        entry=entry,
        login=login,
        played=played,
        logins=logins,
        writeups=writeups,
        practices=practices,
        reviewed=reviewed,
        advice=review and tell_verdict(review),
        connected=connected,
        kept=FEEDBACK_GAMES,
        libraries=installed_libraries(visitor.arena.config.sandbox),
    )


@router.get("/me/{name}")
@open_to_tas
def entry_page(name: str, visitor: TheVisitor) -> Response:
    if (caller := visitor.signed_in()).staff and name not in caller.entrants:
        return redirect(visitor.request, f"staff/competitions/{quote(name)}/entrants")
    return show_entry(visitor, name)


def chosen_upload(form: Form) -> tuple[bytes, str]:
    """Loose files, or one zip. A write-up may be chosen beside the zip."""
    chosen = {PurePosixPath(name.replace("\\", "/")).name: content for name, content in form.files("files").items()}
    checks = Checks()
    with checks.field("files"):
        if not chosen:
            raise UsageError("choose a Python file or a zip to upload")
    with checks.field("class_name"):
        main = main_from(form["class_name"])
    checks.finish()
    chosen = {name: content for name, content in chosen.items() if not is_clutter(name)}
    rest = [name for name in chosen if not is_writeup(name)]
    if len(rest) != 1 or not rest[0].lower().endswith(".zip"):
        return pack(chosen), main
    zipped = chosen.pop(rest[0])
    if not chosen:
        return zipped, main
    files, main = arrange(unpack(zipped), main)
    return pack({name: data for name, data in files.items() if not is_writeup(name)} | chosen), main


def entry_page_of(name: str, login: str | None) -> str:
    return f"me/{name}" if login is None else f"staff/competitions/{name}/entrants/{quote(login)}"


def stored_message(stored: SubmissionInfo) -> str:
    ungraded = " It isn't graded, since it came after your time was up." if stored.after_window else ""
    return f"Version {stored.version} is stored.{ungraded}"


@router.post("/me/{name}/submissions")
async def upload(name: str, visitor: TheVisitor, form: Posted) -> Response:
    caller, login = visitor.signed_in(), form["login"] or None
    with about("files"):
        archive, main = await to_thread.run_sync(chosen_upload, form)
        stored = await visitor.arena.submit(caller, name, login, archive, main, seconds=VERDICT_SECONDS)
    return form.done(stored_message(stored), at=entry_page_of(name, login), good=False)


@router.post("/me/{name}/submissions/{version}/revert")
def revert(name: str, version: Id, visitor: TheVisitor, form: Posted) -> Response:
    caller, login = visitor.signed_in(), form["login"] or None
    with visitor.arena.database.write() as session:
        chosen = submissions.revert_to(session, caller, name, login, version)
        competition = competition_info(get_competition(session, name))
    return form.done(chosen.chosen_again(competition), at=entry_page_of(name, login))


@router.get("/me/{name}/submissions/{version}.zip")
def download_version(name: str, version: Id, visitor: TheVisitor, login: str | None = None) -> Response:
    with visitor.arena.database.read() as session:
        entrant_id = entrant_meant(session, visitor.signed_in(), get_competition(session, name), login).id
        archive = submissions.archive_of(session, name, entrant_id, version)
    return Response(archive, media_type="application/zip", headers=attachment_headers(f"{name}-v{version}.zip"))


@router.get("/runs/{run_id}/agents/{key}.zip")
def download_played(run_id: Id, key: str, visitor: TheVisitor) -> Response:
    """The version that played for a student in a run, which may belong to a team that they have since left."""
    caller = visitor.signed_in()
    with visitor.arena.database.read() as session:
        run = get_run(session, run_id)
        if not caller.staff:
            caller.as_student(session)
            if (participant := own_participant(session, caller, run)) is None or participant.key != key:
                raise Forbidden("you can download only the agent that played for you")
        if (played := _version_played(session, run_id, printable(key))) is None:
            raise NotFound(f"the server has no code of that agent in run {run_id}")
        headers = attachment_headers(f"{run.competition.name}-v{played.version}.zip")
        return Response(session.get_one(Archive, played.digest).content, media_type="application/zip", headers=headers)
