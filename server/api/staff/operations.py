"""Staff routes for looking after the server."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.responses import FileResponse

from server.api.access import Staff, TheArena
from server.upkeep.backup import write_backup
from server.upkeep.prune import prune
from server.wire.upkeep import Pruned, PruneRequest

router = APIRouter(tags=["staff"])

_SQLITE = "application/vnd.sqlite3"


def _scratch_file(caller: Staff, arena: TheArena) -> Iterator[Path]:
    """It is removed once the response is sent."""
    with tempfile.TemporaryDirectory(prefix="backup-", dir=arena.config.data) as folder:
        yield Path(folder, "backup.db")


@router.post("/backup", response_class=FileResponse, responses={200: {"content": {_SQLITE: {}}}})
def back_up(caller: Staff, arena: TheArena, path: Annotated[Path, Depends(_scratch_file)]) -> FileResponse:
    """A consistent copy of the whole course, submissions included, as a SQLite file."""
    with arena.database.write() as session:
        caller.log(session, "took a backup")
    write_backup(arena.database, path)
    return FileResponse(path, media_type=_SQLITE)


@router.post("/prune")
def prune_games(request: PruneRequest, caller: Staff, arena: TheArena) -> Pruned:
    """Drop the records and output of old games. Standings, submissions, finals and frozen runs stay."""
    return prune(arena.database, caller, request)
