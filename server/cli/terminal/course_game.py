"""Finding a course's own game on a student's computer, and checking that it is the one that the server plays.

A file is run unasked only if it is the server's to the letter, or is an unedited copy that `arena get` once wrote.
"""

import re
import sys
from contextlib import suppress
from pathlib import Path

from agent_sdk.core.documents.files import read_bytes
from agent_sdk.core.errors import ArenaError, UsageError
from agent_sdk.core.game import Game
from agent_sdk.core.text import show
from agent_sdk.games.origins import digest
from agent_sdk.games.registry import GAME_FILE_BYTES, fingerprint, kinds, open_file, outside_origin
from server.cli.terminal import output, remote
from server.wire.competitions import CompetitionInfo
from server.wire.materials import STARTER_FILE, GameSource

# A file in the folder with one of these names would be imported, or lost, by other programs.
_TAKEN = {
    *sys.stdlib_module_names,
    *("agent_sdk", "sample_agents", "server", "sitecustomize", "usercustomize", "conftest", "__init__", "__main__"),
    *("con", "prn", "aux", "nul", Path(STARTER_FILE).stem),
}


def local_file(name: str) -> Path:
    """Where a game's file belongs. The name comes from a server, so it isn't trusted."""
    if not re.fullmatch(r"\w{1,100}\.py", name) or name.removesuffix(".py").lower() in _TAKEN:
        raise ArenaError(f"the server calls its game's file {show(name)}, which isn't a safe name; tell the staff")
    return Path(name)


def fingerprint_of(file: Path) -> str | None:
    with suppress(UsageError):
        return digest(read_bytes(file, GAME_FILE_BYTES)) if file.is_file() else None
    return None


def _note(fingerprint: str) -> Path:
    """It is kept with the login and not in the folder, where it could come along with someone else's files."""
    return remote.config_folder() / "fetched" / fingerprint


def note_fetched(content: bytes, kind: str = "") -> None:
    """The note lists the games that the file was fetched for, since one file may define several."""
    note = _note(digest(content))
    note.parent.mkdir(parents=True, exist_ok=True)
    with note.open("a", encoding="utf-8") as lines:
        print(kind, file=lines)


def is_new(content: bytes) -> bool:
    """Whether `arena get` has never fetched it."""
    return not _note(digest(content)).exists()


def was_fetched(file: Path) -> bool:
    """Whether `arena get` wrote it, and nobody has edited it."""
    found = fingerprint_of(file)
    return found is not None and _note(found).exists()


def _known(kind: str) -> type[Game] | None:
    return next((each for each in kinds() if each.kind == kind), None)


def open_fetched(kind: str) -> None:
    """With no server to ask, as for a saved record: the copy that `arena get` wrote here, if there is just one."""
    if _known(kind):
        return
    notes = {file: _note(found) for file in Path().glob("*.py") if (found := fingerprint_of(file))}
    copies = [file for file, note in notes.items() if note.exists() and kind in note.read_text("utf-8").split()]
    if len(copies) == 1:
        open_file(copies[0])


def package_advice(source: GameSource) -> str:
    return f"run `{source.install}`" if source.install else f"ask the staff for the package {source.package}"


def _problem(competition: CompetitionInfo, source: GameSource) -> str | None:
    """Loads the game if it is here. A copy that the student named or installed comes before the folder's."""
    name, game = competition.name, competition.game
    file = local_file(source.file) if source.file else None
    advice = f"run `arena get {name}`" if file else package_advice(source)
    if file and not _known(game.kind) and (fingerprint_of(file) == source.fingerprint or was_fetched(file)):
        open_file(file)
    kind = _known(game.kind)
    if kind is None and file and file.exists():
        return f"{file} in this folder is not the game that {name} plays, so it wasn't run; {advice}"
    if kind is None:
        return f"{name} plays the course's own game {game.id}, which isn't here; {advice}"
    if fingerprint(kind) == source.fingerprint:
        return None
    origin = outside_origin(kind)
    copy = Path(origin.path) if origin and origin.is_file else None
    if file and (copy is None or copy.resolve() != file.resolve()):
        advice += f", and use the {file} that it writes in place of that copy"
    shown = "the installed game" if copy is None else copy.name if copy.parent == Path.cwd() else copy
    return f"{shown} differs from the code that {name} plays now; {advice}"


def require_game(competition: CompetitionInfo) -> None:
    """For a command that plays here, whose results would be wrong with other code. Call it before any agent loads."""
    if competition.game_source and (problem := _problem(competition, competition.game_source)):
        raise UsageError(problem)


def check_game(competition: CompetitionInfo) -> None:
    """For a command that only sends an agent. The server plays it with its own code, so an old copy stops nobody."""
    try:
        require_game(competition)
    except ArenaError as error:
        output.notice(f"Warning: {error}. The server uses its own copy.")


def require_kind(api: remote.ApiClient, kind: str) -> None:
    """For a record, which names no competition. A server has the same code for all that play one game."""
    playing = (each for each in api.get_list(CompetitionInfo, "/competitions") if each.game.kind == kind)
    if competition := next(playing, None):
        require_game(competition)
