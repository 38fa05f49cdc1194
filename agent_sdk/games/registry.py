"""Which games there are, and how a name or a file becomes a game."""

import inspect
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

from agent_sdk.core.agent import Agent, GameAgent
from agent_sdk.core.documents.files import read_text
from agent_sdk.core.errors import ArenaError, GameError, UnknownGame, UsageError, suggestion
from agent_sdk.core.game import Game, GameSpec
from agent_sdk.core.game_errors import FAILURES, game_code, game_error, module_error
from agent_sdk.core.plain import Plain, adapter
from agent_sdk.core.protocol.actions import require_static
from agent_sdk.core.protocol.rules import Format
from agent_sdk.core.text import show
from agent_sdk.games.adx.n_day.game import NDayGame
from agent_sdk.games.adx.short.game import OneDayGame, TwoDayGame
from agent_sdk.games.goods.ascending.game import LsvmGame
from agent_sdk.games.goods.sealed.game import GsvmGame, SealedBidGame
from agent_sdk.games.matrix.files.writing import definition_as_toml
from agent_sdk.games.matrix.game import MatrixGame
from agent_sdk.games.matrix.states.game import StatesGame, game_in_file
from agent_sdk.games.origins import Origin, games_in, load_file, origin_of

# The first is the default.
BUILT_IN: tuple[type[Game], ...] = (
    TwoDayGame,
    OneDayGame,
    NDayGame,
    MatrixGame,
    StatesGame,
    SealedBidGame,
    GsvmGame,
    LsvmGame,
)
FILE_KIND: type[Game] = MatrixGame
"""The kind whose settings a game that is defined by a file has."""
ENTRY_POINTS = "adx_arena.games"
GAME_FILE_BYTES = 32_000_000

GameName = str | PathLike[str] | type[Game]
"""A game's id, a game file, or a game's class."""

_opened: dict[str, type[Game]] = {}
"""The games that this process was pointed to, as with `--game FILE.py`. Records name a game only by its id."""


@dataclass
class _Installed:
    kinds: dict[str, type[Game]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def _is_default(kind: type[Game], method: str) -> bool:
    return inspect.getattr_static(kind, method) is inspect.getattr_static(Game, method)


def _vetted(kind: type[Game]) -> type[Game]:
    """What can be said of a class before it plays."""
    try:
        for name in ("kind", "observation_type", "action_type", "bots"):
            if not getattr(kind, name, None):
                raise GameError(f"its class must give `{'id' if name == 'kind' else name}`")
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", kind.kind):
            raise GameError("an id is up to 64 small letters, digits, hyphens and underscores")
        if kind not in BUILT_IN and any({own.kind, *own.catalogue()} & kind.catalogue().keys() for own in BUILT_IN):
            raise GameError("a built-in game has this id; choose another")
        require_static(kind, "inform", "ask", "refusal", "read_action", "dump_action", "load_action")
        if not _is_default(kind, "view") and (_is_default(kind, "recall") or _is_default(kind, "tell")):
            raise GameError("a game with its own `view` must also write `recall` and `tell`")
        adapter(kind.observation_type), adapter(kind.action_type)
    except FAILURES as error:
        raise game_error(kind, error) from error
    return kind


def _note_origin(kind: type[Game], module: str) -> None:
    kind._arena_origin = origin_of(module)  # type: ignore[attr-defined]


def _kinds_of(module: ModuleType) -> list[type[Game]]:
    kinds = list(map(_vetted, games_in(module)))
    if not kinds:
        file = Path(module.__file__ or module.__name__).name
        raise UsageError(f"{file} defines no game: a subclass of agent_sdk.games.Game that has an `id`")
    for kind in kinds:
        _note_origin(kind, module.__name__)
    return kinds


def _from_entry_point(entry: Any) -> list[type[Game]]:
    try:
        found = entry.load()
    except FAILURES as error:
        raise module_error(entry.module, entry.name, error) from error
    if isinstance(found, ModuleType):
        return _kinds_of(found)
    if not (inspect.isclass(found) and issubclass(found, Game)):
        raise UsageError(f"the entry point {entry.name} is {show(found)}; it must be a Game class, or a module")
    _note_origin(_vetted(found), found.__module__)
    return [found]


@cache
def _find_installed(listed: str) -> _Installed:
    """One that fails to load must not take the others with it."""
    from importlib.metadata import entry_points  # slow, and the built-in games don't need it

    installed = _Installed()
    files = [Path(name.strip()).expanduser() for name in re.split(f"[,{os.pathsep}]", listed) if name.strip()]
    for source in (*files, *entry_points(group=ENTRY_POINTS)):
        try:
            for kind in _kinds_of(load_file(source)) if isinstance(source, Path) else _from_entry_point(source):
                if installed.kinds.setdefault(kind.kind, kind) is not kind:
                    raise UsageError(f"two games have the id {kind.kind}; the one in {kind.__module__} is left out")
        except ArenaError as error:
            installed.problems.append(str(error))
    return installed


def _installed() -> _Installed:
    return _find_installed(os.environ.get("ARENA_GAMES", ""))


def loading_problems() -> list[str]:
    """Why games that are installed, or listed in ARENA_GAMES, aren't there."""
    return _installed().problems


def kinds() -> Iterator[type[Game]]:
    """Outside games are looked for only if the caller reads that far."""
    yield from BUILT_IN
    yield from list(_opened.values())
    yield from (kind for name, kind in _installed().kinds.items() if name not in _opened)


def catalogue() -> dict[str, str]:
    return {game_id: about for kind in kinds() for game_id, about in kind.catalogue().items()}


def _unknown(message: str) -> UnknownGame:
    return UnknownGame(". ".join([message, *loading_problems()]))


def kind_named(name: str) -> type[Game]:
    for kind in kinds():
        if kind.kind == name:
            return kind
    raise _unknown(
        f"the game {show(name)} isn't installed here. If it is your course's own, run `arena get NAME`. Else name its "
        "file with --game FILE.py or in ARENA_GAMES, or install its package; if it is from a newer version of AdX "
        "Arena, upgrade"
    )


def kind_played_by(agent: type[Agent]) -> type[Game] | None:
    """None if its class doesn't say."""
    return next((k for k in kinds() if k.agent_type is not GameAgent and issubclass(agent, k.agent_type)), None)


def outside_origin(kind: type[Game]) -> Origin | None:
    """None for a built-in game, and for a class that was handed over and not loaded."""
    origin: Origin | None = vars(kind).get("_arena_origin")  # a subclass has an origin of its own, or none
    return origin


def listed_files() -> set[Origin]:
    """The game files in ARENA_GAMES, as this process read them."""
    return {origin for kind in _installed().kinds.values() if (origin := outside_origin(kind)) and origin.is_file}


def fingerprint(kind: type[Game]) -> str:
    """The same on two machines only if the game's code is."""
    return (outside_origin(kind) or origin_of(kind.__module__)).fingerprint


def open_origin(origin: Origin | None) -> list[type[Game]]:
    """Make another process's games known in this one."""
    if origin is None:
        return []
    module = origin.load()
    if origin_of(origin.module).fingerprint != origin.fingerprint:
        raise UsageError(f"the code of {origin.module} has changed since it was first loaded; start again")
    found = _kinds_of(module)
    _opened.update({kind.kind: kind for kind in found})
    return found


def open_file(path: Path) -> None:
    """Make all of a file's games known by their ids."""
    _opened.update({kind.kind: kind for kind in _kinds_of(load_file(path))})


def open_code(path: Path) -> type[Game]:
    kind, *others = _kinds_of(load_file(path))
    if others:
        ids = ", ".join(each.kind for each in (kind, *others))
        raise UsageError(f"{path.name} defines several games ({ids}); list it in ARENA_GAMES, and name one by its id")
    _opened[kind.kind] = kind
    return kind


def create(kind: type[Game], game_id: str, settings: Mapping[str, Any] | None, definition: Plain = None) -> Game:
    with game_code(kind):
        game = kind.create(game_id, settings, definition)
        players, _ = game.players, game.spec
        if type(players) is not int or players < 1:
            raise ValueError(f"players is {show(players)}; it must be a whole number, 1 or more")
        if game.format not in get_args(Format) or (game.format == "round-robin" and players != 2):
            raise ValueError(f"format is {show(game.format)}; it must be 'tables', or 'round-robin' with two players")
    return game


def named_game(game_id: str, settings: Mapping[str, Any] | None = None) -> Game:
    for kind in kinds():
        if game_id in kind.catalogue():
            return create(kind, game_id, settings)
    known = catalogue()
    raise _unknown(
        f"there is no game {show(game_id)}{suggestion(game_id, known)}; the games are {', '.join(known)}. "
        "Any other must be installed, or its file listed in ARENA_GAMES"
    )


def is_code(name: str) -> bool:
    return name.lower().endswith(".py")


def game_from_text(filename: str, text: str, settings: Mapping[str, Any] | None = None) -> Game:
    """A game that a file defines as data. Nothing in it is run, so a server may be sent one."""
    if is_code(filename):
        raise UsageError(
            f"{filename} is code, which a server never takes from a request. Its operator lists the file in "
            "ARENA_GAMES or installs it; then name the game by its id"
        )
    return game_in_file(filename, text, settings)


def game_file_text(definition: Mapping[str, Any]) -> str:
    """A .toml file from which `game_from_text` gives a game with this definition."""
    return definition_as_toml(definition)


def read_game_file(name: str) -> str | None:
    """The text of the file that `name` points to, or None if it reads as a game's id."""
    path = Path(name)
    if not (path.suffix or len(path.parts) > 1 or (len(name) < 200 and path.is_file() and name not in catalogue())):
        return None
    return read_text(path, GAME_FILE_BYTES)


def open_game(name: GameName, settings: Mapping[str, Any] | None = None) -> Game:
    """The server never calls this: it must not open paths that it is sent."""
    if inspect.isclass(name) and issubclass(name, Game):
        _opened[_vetted(name).kind] = name
        return create(name, name.kind, settings)
    if not isinstance(name, str | PathLike):
        raise UsageError(f"the game is {show(name)}; it must be a game's id, a game file or a Game class")
    name = fspath(name)
    if is_code(name):
        kind = open_code(Path(name))
        return create(kind, kind.kind, settings)
    text = read_game_file(name)
    return named_game(name, settings) if text is None else game_from_text(Path(name).name, text, settings)


def restore_game(spec: GameSpec) -> Game:
    return create(kind_named(spec.kind), spec.id, spec.settings, spec.definition)
