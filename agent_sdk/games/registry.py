"""Every kind of game, and how a name or a file becomes a game."""

from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from agent_sdk.core.agent import Agent
from agent_sdk.core.errors import UsageError, suggestion
from agent_sdk.core.files import read_text
from agent_sdk.core.game import Game, GameSpec
from agent_sdk.core.text import show
from agent_sdk.games.adx.n_day.game import NDayGame
from agent_sdk.games.adx.short.game import OneDayGame, TwoDayGame
from agent_sdk.games.matrix.game import MatrixGame

# The first is the default.
KINDS: tuple[type[Game], ...] = (
    TwoDayGame,
    OneDayGame,
    NDayGame,
    MatrixGame,
)

GAME_FILE_BYTES = 32_000_000


def catalogue() -> dict[str, str]:
    return {game_id: about for kind in KINDS for game_id, about in kind.catalogue().items()}


def kind_named(name: str) -> type[Game]:
    for kind in KINDS:
        if kind.kind == name:
            return kind
    raise UsageError(f"this version of AdX Arena has no game of the kind {show(name)}; upgrade it")


def kind_played_by(agent: type[Agent]) -> type[Game] | None:
    return next((kind for kind in KINDS if issubclass(agent, kind.agent_type)), None)


def builtin_game(game_id: str, settings: Mapping[str, Any] | None = None) -> Game:
    for kind in KINDS:
        if game_id in kind.catalogue():
            return kind.create(game_id, settings)
    known = catalogue()
    raise UsageError(f"there is no game {show(game_id)}{suggestion(game_id, known)}; the games are {', '.join(known)}")


def game_from_text(filename: str, text: str, settings: Mapping[str, Any] | None = None) -> Game:
    for kind in KINDS:
        if (game := kind.from_file(filename, text, settings)) is not None:
            return game
    raise UsageError(f"{filename} is not a game file")


def read_game_file(name: str) -> str | None:
    """The text of the file that `name` points to, or None if it reads as a game's id."""
    path = Path(name)
    if name in catalogue() or not (path.suffix or len(path.parts) > 1 or (len(name) < 200 and path.is_file())):
        return None
    return read_text(path, GAME_FILE_BYTES)


def open_game(name: str | PathLike[str], settings: Mapping[str, Any] | None = None) -> Game:
    """A game by its id or from its file. The server never calls this: it must not open paths that it is sent."""
    name = fspath(name)
    text = read_game_file(name)
    return builtin_game(name, settings) if text is None else game_from_text(Path(name).name, text, settings)


def restore_game(spec: GameSpec) -> Game:
    return kind_named(spec.kind).create(spec.id, spec.settings, spec.definition)
