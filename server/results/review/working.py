"""What the process that works out reviews runs. It imports no web framework and no database."""

import os
import sys
from collections.abc import Sequence

from agent_sdk.core.game import GameSpec
from agent_sdk.games.origins import Origin
from agent_sdk.games.registry import open_origin, restore_game
from agent_sdk.tournament.review import Review, review_games
from server.sandbox.worker.process import follow_parent
from server.store.played import past_game


def prepare_process() -> None:
    follow_parent()
    if sys.platform != "win32":
        os.nice(19)  # runs, practices and pages all come first


def work_out(origin: Origin | None, spec: GameSpec, games: Sequence[tuple[object, int, bytes]]) -> Review:
    open_origin(origin)
    return review_games(restore_game(spec), ((deal, past_game(record, seat)) for deal, seat, record in games))
