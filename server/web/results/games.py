"""The page of one game."""

from functools import partial
from typing import Any

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from agent_sdk.core.documents.charts import Drawing
from agent_sdk.core.errors import GameError
from agent_sdk.games.origins import Origin
from agent_sdk.games.registry import outside_origin
from agent_sdk.referee.record import SeatView
from server.course.competitions import require_game
from server.http.ids import Id
from server.http.permissions import open_to_tas
from server.play.retention import FEEDBACK_GAMES
from server.results.games import game_context, read_view, seat_to_show
from server.results.leaderboard import get_run
from server.store.models import StoredGame
from server.web.charts.cache import TheAppearance, TheChartCache
from server.web.rendering import page
from server.web.visitor import TheVisitor, Visitor

router = APIRouter()


def _seat(visitor: Visitor, game_id: int, seat: int | None, session: Session) -> tuple[int, Origin | None]:
    """With where the game's code comes from."""
    seat = seat_to_show(session, visitor.signed_in(), game_id, seat) or 0
    return seat, outside_origin(require_game(get_run(session, session.get_one(StoredGame, game_id).run_id).terms))


def story_or_error(view: SeatView) -> dict[str, Any]:
    try:
        return {"story": view.tell(), "untold": None}
    except GameError as error:  # the faults and the scores can still be shown
        return {"story": None, "untold": str(error)}


@router.get("/games/{game_id}")
@open_to_tas
def game_page(game_id: Id, visitor: TheVisitor, seat: int | None = None) -> Response:
    with visitor.arena.database.read() as session:
        view = read_view(session, visitor.signed_in(), game_id, _seat(visitor, game_id, seat, session)[0])
        context = game_context(session, game_id, view)
    return page(
        visitor, "student/game", id=game_id, view=view, context=context, kept=FEEDBACK_GAMES, **story_or_error(view)
    )


@router.get("/games/{game_id}/chart.svg")
@open_to_tas
async def game_chart(
    game_id: Id, appearance: TheAppearance, chart_cache: TheChartCache, visitor: TheVisitor, seat: int | None = None
) -> Response:
    asked = "seat", game_id, seat, visitor.caller
    shown, origin = await visitor.arena.cache.read(asked, partial(_seat, visitor, game_id, seat))

    def prepare() -> Drawing:
        with visitor.arena.database.read() as session:
            return read_view(session, visitor.signed_in(), game_id, shown).draw

    return await chart_cache.image(("game", game_id, shown), appearance, prepare, origin)
