"""The page of one game."""

from functools import partial

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from agent_sdk.referee.record import SeatView
from server.ids import Id
from server.results.games import game_context, read_game
from server.web.charts import Gallery, TheLook
from server.web.rendering import page
from server.web.visitor import TheVisitor, Visitor

router = APIRouter()


def _view(visitor: Visitor, game_id: int, seat: int | None, session: Session) -> SeatView:
    caller = visitor.signed_in()
    view = read_game(session, caller, game_id, seat or 0 if caller.staff else seat)
    assert isinstance(view, SeatView)
    return view


@router.get("/games/{game_id}")
def game_page(game_id: Id, visitor: TheVisitor, seat: int | None = None) -> Response:
    with visitor.arena.database.read() as session:
        view = _view(visitor, game_id, seat, session)
        run, output = game_context(session, game_id, view.seat)
    return page(visitor, "student/game", id=game_id, view=view, story=view.tell(), run=run, output=output)


@router.get("/games/{game_id}/chart.svg")
async def game_chart(game_id: Id, look: TheLook, visitor: TheVisitor, seat: int | None = None) -> Response:
    view = await visitor.arena.memo.read(
        ("view", game_id, seat, visitor.caller), partial(_view, visitor, game_id, seat)
    )
    gallery: Gallery = visitor.request.app.state.gallery
    return await gallery.image(("game", game_id, view.seat), look, lambda: view.draw)
