"""Routes for an entrant's practices."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response

from agent_sdk.referee.record import SeatView
from server.api.auth import ActingFor, Anyone, TheArena, Whose
from server.api.submissions import ZIP, ZIP_BODY, Main
from server.course.uploads.practices import practice_code
from server.http.ids import Id
from server.http.permissions import open_to_tas
from server.results import practices
from server.wire.practice import MAX_PRACTICE_GAMES, PracticeDetail, PracticeList
from server.wire.submissions import SubmissionInfo

router = APIRouter(tags=["entrants"])

Games = Annotated[
    int | None, Query(ge=1, le=MAX_PRACTICE_GAMES, description="For the candidate; passes, in a round robin.")
]


@router.post("/competitions/{name}/practices", status_code=201, openapi_extra=ZIP_BODY)
async def practise(
    name: str,
    _: ActingFor,  # so that the wrong caller is refused before the body is read
    caller: Anyone,
    arena: TheArena,
    request: Request,
    login: Whose = None,
    main: Main = "agent.py",
    games: Games = None,
) -> PracticeDetail:
    """Queue a practice of the agent in a zip. Ask again by its id until it is `finished` or `failed`."""
    return await to_thread.run_sync(arena.practise, caller, name, login, await request.body(), main, games)


@router.get("/competitions/{name}/practices")
@open_to_tas
def list_practices(name: str, entrant_id: ActingFor, arena: TheArena) -> PracticeList:
    with arena.database.read() as session:
        return practices.list_practices(session, name, entrant_id)


@router.get("/practices/{practice_id}")
@open_to_tas
def get_practice(practice_id: Id, caller: Anyone, arena: TheArena) -> PracticeDetail:
    with arena.database.read() as session:
        return practices.practice_detail(session, caller, practice_id)


@router.post("/practices/{practice_id}/stop")
def stop_practice(practice_id: Id, caller: Anyone, arena: TheArena) -> PracticeDetail:
    """It ends within a moment, and answers from the deals that it has played."""
    arena.stop_practice(caller, practice_id)
    return get_practice(practice_id, caller, arena)


@router.post("/practices/{practice_id}/submit", status_code=201)
async def submit_practice(practice_id: Id, caller: Anyone, arena: TheArena) -> SubmissionInfo:
    """Submit the very files that were tried, as a new version."""
    return await arena.submit(caller, *await arena.code_of_practice(caller, practice_id))


@router.get("/practices/{practice_id}/archive", response_class=Response, responses={200: ZIP})
def download_practice(practice_id: Id, caller: Anyone, arena: TheArena) -> Response:
    with arena.database.read() as session:
        return Response(practice_code(session, caller, practice_id).archive, media_type="application/zip")


@router.get("/practice-games/{game_id}")
@open_to_tas
def get_practice_game(game_id: Id, caller: Anyone, arena: TheArena) -> SeatView:
    """The candidate's side of a kept game. The game `p57` has the id 57 here."""
    with arena.database.read() as session:
        return practices.view_in(caller, practices.get_practice_game(session, caller, game_id))
