"""Routes about the caller's own things."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from agent_sdk.client.wire import API_VERSION
from agent_sdk.referee.record import Record, SeatView
from server.api.auth import Anyone, TheArena, Whose
from server.http.ids import MAX_ID, Id
from server.http.permissions import open_to_tas
from server.results import games
from server.upkeep.libraries import installed_libraries
from server.wire.people import Me
from server.wire.review import AgentReview
from server.wire.runs import GameInfo, RunMarket
from server.wire.submissions import Libraries

router = APIRouter(tags=["entrants"])

_REVIEW_SECONDS = 20.0  # less than proxies commonly wait


@router.get("/me")
@open_to_tas
async def get_me(caller: Anyone) -> Me:
    """Whose token this is."""
    return Me(api=API_VERSION, login=caller.login, staff=caller.staff, role=caller.role, id=caller.key)


@router.get("/libraries")
@open_to_tas
def list_libraries(caller: Anyone, arena: TheArena) -> Libraries:
    """What an uploaded agent can import, and in which versions."""
    return installed_libraries(arena.config.sandbox)


@router.get("/runs/{run_id}/games")
@open_to_tas
def list_games(
    run_id: Id,
    caller: Anyone,
    arena: TheArena,
    after: Annotated[int, Query(ge=-1, le=MAX_ID, description="Only games with a higher number.")] = -1,
    limit: Annotated[int, Query(ge=1, le=1000)] = 1000,
) -> list[GameInfo]:
    """The caller's games of a run, in order. Staff get everyone's."""
    with arena.database.read() as session:
        return games.list_games(session, caller, run_id, after=after, limit=limit)


@router.get("/runs/{run_id}/market", response_model=RunMarket)
@open_to_tas
async def get_market(run_id: Id, caller: Anyone, arena: TheArena) -> Response:
    """What the whole field of a finished run paid or chose, with no names."""
    return Response(await arena.markets.of_run(caller, run_id), media_type="application/json")


@router.get("/competitions/{name}/market", response_model=RunMarket)
@open_to_tas
async def get_pooled_market(name: str, caller: Anyone, arena: TheArena) -> Response:
    """The market of the newest runs with the same settings, up to 200 deals."""
    return Response(await arena.markets.pooled(caller, name), media_type="application/json")


@router.get("/competitions/{name}/review")
@open_to_tas
async def get_review(name: str, caller: Anyone, arena: TheArena, login: Whose = None) -> AgentReview:
    """What simple changes would have gained the playing version most, in its newest 1,000 games."""
    return await arena.reviews.of(caller, name, login, _REVIEW_SECONDS)


@router.get("/games/{game_id}")
@open_to_tas
def get_game(game_id: Id, caller: Anyone, arena: TheArena, seat: int | None = None) -> SeatView | Record:
    """An entrant gets its own seat's view. Staff get the view of `seat`; without it, instructors get the record."""
    with arena.database.read() as session:
        return games.read_game(session, caller, game_id, seat)
