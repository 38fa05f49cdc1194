"""The pages of a practice and of its games."""

from functools import partial

from fastapi import APIRouter, Response
from pydantic import Field
from sqlalchemy.orm import Session

from agent_sdk.client.wire import Request
from agent_sdk.core.documents.charts import Drawing
from agent_sdk.core.errors import about
from agent_sdk.games.origins import Origin
from agent_sdk.games.registry import outside_origin
from server.course.calendar.deadlines import extension_of, late_warning
from server.course.competitions import competition_info, require_game
from server.course.uploads.practices import get_practice, practice_code
from server.http.ids import Id
from server.http.permissions import open_to_tas
from server.results.practices import get_practice_game, practice_detail, view_in
from server.web.charts.cache import TheAppearance, TheChartCache
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.rendering import attachment_headers, page
from server.web.results.games import story_or_error
from server.web.student import VERDICT_SECONDS, chosen_upload, entry_page_of, logins_of, stored_message
from server.web.visitor import TheVisitor, Visitor
from server.wire.practice import MAX_PRACTICE_GAMES

router = APIRouter(route_class=FormRoute)


class _Size(Request):
    games: int | None = Field(None, ge=1, le=MAX_PRACTICE_GAMES)


@router.post("/me/{name}/practices")
def practise(name: str, visitor: TheVisitor, form: Posted) -> Response:
    caller, games = visitor.signed_in(), form.read(_Size, {"games": form["games"] or None}).games
    with about("files"):
        practice = visitor.arena.practise(caller, name, form["login"] or None, *chosen_upload(form), games)
    return form.done("The files are sent.", at=f"practices/{practice.id}", good=False)


@router.get("/practices/{practice_id}.zip")
def download_practice(practice_id: Id, visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        archive = practice_code(session, visitor.signed_in(), practice_id).archive
    return Response(archive, media_type="application/zip", headers=attachment_headers(f"practice-{practice_id}.zip"))


@router.get("/practices/{practice_id}")
@open_to_tas
def practice_page(practice_id: Id, visitor: TheVisitor) -> Response:
    caller = visitor.signed_in()
    with visitor.arena.database.read() as session:
        row = get_practice(session, caller, practice_id)
        practice, competition = practice_detail(session, caller, practice_id), competition_info(row.competition)
        extension = extension_of(session, row.competition, row.entrant_id)
        warning = late_warning(session, row.competition, row.entrant_id, for_staff=caller.staff)
        back = entry_page_of(competition.name, row.entrant.key if caller.staff else None)
        logins = logins_of(session, row.competition_id, row.entrant_id) if caller.staff else ""
    return page(
        visitor,
        "student/practice",
        practice=practice,
        competition=competition,
        extension=extension,
        back=back,
        warning=warning,
        logins=logins,
    )


@router.post("/practices/{practice_id}/stop")
def stop_practice(practice_id: Id, visitor: TheVisitor, form: Posted) -> Response:
    visitor.arena.stop_practice(visitor.signed_in(), practice_id)
    return form.done("It was told to stop.", at=f"practices/{practice_id}", good=False)


@router.post("/practices/{practice_id}/submit")
async def submit_practice(practice_id: Id, visitor: TheVisitor, form: Posted) -> Response:
    caller = visitor.signed_in()
    code = await visitor.arena.code_of_practice(caller, practice_id)
    stored = await visitor.arena.submit(caller, *code, seconds=VERDICT_SECONDS)
    return form.done(stored_message(stored), at=entry_page_of(code.competition, code.login), good=False)


@router.get("/practice-games/{game_id}")
@open_to_tas
def practice_game_page(game_id: Id, visitor: TheVisitor) -> Response:
    caller = visitor.signed_in()
    with visitor.arena.database.read() as session:
        game = get_practice_game(session, caller, game_id)
        practice, view = get_practice(session, caller, game.practice_id), view_in(caller, game)
        require_game(practice.competition.terms)
    return page(visitor, "student/practice_game", game=game, practice=practice, view=view, **story_or_error(view))


def _origin(visitor: Visitor, game_id: int, session: Session) -> Origin | None:
    caller = visitor.signed_in()
    practice = get_practice(session, caller, get_practice_game(session, caller, game_id).practice_id)
    return outside_origin(require_game(practice.competition.terms))


@router.get("/practice-games/{game_id}/chart.svg")
@open_to_tas
async def practice_game_chart(
    game_id: Id, appearance: TheAppearance, chart_cache: TheChartCache, visitor: TheVisitor
) -> Response:
    origin = await visitor.arena.cache.read(
        ("practice game", game_id, visitor.caller), partial(_origin, visitor, game_id)
    )

    def prepare() -> Drawing:
        with visitor.arena.database.read() as session:
            return view_in(visitor.signed_in(), get_practice_game(session, visitor.signed_in(), game_id)).draw

    return await chart_cache.image(("practice game", game_id), appearance, prepare, origin)
