"""The page of one agent."""

from functools import partial
from typing import Literal

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from agent_sdk.core.documents.charts import Drawing
from server.course.competitions import competition_info, get_competition, kind_or_default
from server.results.games import games_of
from server.results.history import agent_record
from server.web.board import current_board
from server.web.charts import Gallery, TheLook, draw_spread, draw_versions
from server.web.rendering import page
from server.web.visitor import TheVisitor, Visitor
from server.wire.competitions import CompetitionInfo
from server.wire.runs import AgentRecord

router = APIRouter()

_GAMES_LISTED = 200


async def _agent(visitor: Visitor, name: str, key: str) -> tuple[CompetitionInfo, AgentRecord]:
    def read(session: Session) -> tuple[CompetitionInfo, AgentRecord]:
        return competition_info(get_competition(session, name)), agent_record(session, name, key)

    return await visitor.arena.memo.read(("agent", name, key), read)


@router.get("/competitions/{name}/agents/{key}")
async def agent_page(name: str, key: str, visitor: TheVisitor) -> Response:
    competition, record = await _agent(visitor, name, key)
    caller, games = visitor.caller, []
    if caller and (caller.staff or caller.within(name).key == key):
        games = await visitor.arena.memo.read(
            ("games", record.run, key), lambda session: games_of(session, record.run, key, limit=_GAMES_LISTED)
        )
    board = await visitor.arena.memo.read(("board", name), partial(current_board, name))
    overall = next((row.standing for row in board.rows if board.pooled and row.standing.id == key), None)
    return page(
        visitor, "agent", competition=competition, record=record, games=games, overall=overall, field=len(board.rows)
    )


@router.get("/competitions/{name}/agents/{key}/{chart}.svg")
async def agent_chart(
    name: str, key: str, chart: Literal["means", "spread"], look: TheLook, visitor: TheVisitor
) -> Response:
    competition, record = await _agent(visitor, name, key)
    word = kind_or_default(competition.game.kind).score_word
    drawings: dict[str, Drawing] = {
        "means": partial(draw_versions, record, competition.timezone),
        "spread": partial(draw_spread, record, word),
    }
    gallery: Gallery = visitor.request.app.state.gallery
    return await gallery.image((chart, key, record.run), look, lambda: drawings[chart])
