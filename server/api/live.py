"""Routes for live agents."""

import asyncio

from fastapi import APIRouter, Request, Response
from pydantic_core import to_json
from sqlalchemy.orm import Session

from agent_sdk.client.wire import Connection, Exchange, Join, News
from agent_sdk.core.text import one_line
from server.api.auth import EntrantId, TheArena, arena_of
from server.course.competitions import competition_info, get_competition, require_open
from server.course.errors import Unavailable
from server.wire.competitions import CompetitionInfo

router = APIRouter(prefix="/competitions/{name}", tags=["live play"])


@router.post("/connections", status_code=201)
async def connect(name: str, join: Join, entrant_id: EntrantId, arena: TheArena) -> Connection:
    """Enter a live competition. The agent plays in every run that starts while it keeps exchanging turns."""

    def read(session: Session) -> CompetitionInfo:
        competition = get_competition(session, name)
        require_open(competition, "live")
        return competition_info(competition)

    info = await arena.cache.read(("live", name), read)
    mailbox = arena.lobby.join(name, entrant_id, one_line(join.name) or "agent")
    return Connection(connection=mailbox.connection, game=info.game, turn_seconds=info.limits.turn_seconds)


@router.delete("/connections/{connection}", status_code=204)
async def disconnect(name: str, connection: str, entrant_id: EntrantId, arena: TheArena) -> None:
    """Leave. The agent's open games are scored as faulted at once."""
    mailbox = arena.lobby.mailbox(name, entrant_id, connection)
    mailbox.left = True
    mailbox.wake()


@router.post("/turns", response_model=News)
async def exchange_turns(name: str, exchange: Exchange, entrant_id: EntrantId, request: Request) -> Response:
    """Hand in answers and get every open turn, waiting for news if there is none. It is safe to repeat."""
    lobby = arena_of(request).lobby
    if lobby.closing:
        raise Unavailable("the server is stopping")
    mailbox = lobby.mailbox(name, entrant_id, exchange.connection)
    ignored = mailbox.hand_in(exchange.answers)
    if exchange.wait and not ignored and not mailbox.has_news():
        hang_up = asyncio.ensure_future(request.receive())  # the body is read, so all that can come is a disconnect
        try:
            await mailbox.wait(exchange.wait, hang_up)
        finally:
            hang_up.cancel()
        lobby.mailbox(name, entrant_id, exchange.connection)  # it may have been replaced meanwhile
    return Response(to_json(mailbox.news() | {"ignored": ignored}), media_type="application/json")
