"""What the server holds of a lab, in the terms of a course's folder."""

from typing import Any

from pydantic_core import to_jsonable_python
from sqlalchemy.orm import Session

from agent_sdk.core.game import Game
from agent_sdk.games.registry import FILE_KIND, create, outside_origin
from server.course.competitions import require_game
from server.sandbox.archive import unpack
from server.store.models import Archive, Competition, Submission


def has_game_file(competition: Competition) -> bool:
    """Whether its game came from a file, which may have had a built-in game's name."""
    kind, game_id = require_game(competition.terms), competition.terms["id"]
    if not issubclass(kind, FILE_KIND) or outside_origin(kind) or not competition.definition:
        return False
    return game_id not in kind.catalogue() or create(kind, game_id, None).spec.definition != competition.definition


def all_settings(game: Game) -> dict[str, Any]:
    """A game's terms leave out some settings while those have their default."""
    public = game.terms.settings
    return {key: public[key] if key in public else to_jsonable_python(value) for key, value in game.settings}


def code_of(session: Session, version: Submission) -> dict[str, bytes]:
    return unpack(session.get_one(Archive, version.digest).content)
