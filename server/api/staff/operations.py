"""Staff routes for looking after the server."""

from functools import partial

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from server.api.access import Staff, TheArena
from server.patience import SQLITE, slow_json, slow_sqlite
from server.upkeep.backup import take_backup
from server.upkeep.prune import prune
from server.wire.upkeep import Pruned, PruneRequest

router = APIRouter(tags=["staff"])


@router.post("/backup", response_class=FileResponse, responses={200: {"content": {SQLITE: {}}}})
async def back_up(caller: Staff, arena: TheArena) -> Response:
    """A consistent copy of the whole course, submissions included, as a SQLite file."""
    return await slow_sqlite(partial(take_backup, arena.database, caller), arena.config.data, {})


@router.post("/prune", response_model=Pruned)
async def prune_games(request: PruneRequest, caller: Staff, arena: TheArena) -> Response:
    """Drop the records and output of old games. Standings, submissions, finals and frozen runs stay."""
    return await slow_json(partial(prune, arena.database, caller, request))
