"""Writing the server's labs as a course's folder. It holds no people, teams, extensions or secrets."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable
from typing import Any

import tomlkit
from sqlalchemy.orm import Session

from agent_sdk.agents.finding import MAIN
from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Game
from agent_sdk.games.registry import create, game_file_text
from server.course.competitions import default_limits, game_of, game_problem, list_competitions, require_game
from server.course.materials.handing_out import attached_file, attached_files
from server.course.uploads.baselines import replaceable
from server.course_folder.applying import rubric_text
from server.course_folder.stored import all_settings, code_of, has_game_file
from server.markup.handouts import Handout
from server.sandbox.archive import BadArchive
from server.sandbox.layout import arrange
from server.store.models import Competition
from server.wire.competitions import OPTIONS, Limits
from server.wire.materials import HANDOUT_FILE
from server.wire.rubric import Rubric

Put = Callable[[str, str | bytes], str]
"""Takes a file by its path in the lab's folder, and returns its path from the root."""


def _folder_name(name: str, taken: set[str]) -> str:
    """One that no other has, even where letter case is ignored."""
    folder = re.sub(r"[^\w-]", "_", name)[:64] or "_"
    while folder.casefold() in taken:
        folder += "_"
    taken.add(folder.casefold())
    return folder


def _inline(values: dict[str, Any]) -> Any:
    table = tomlkit.inline_table()
    table.update(values)
    return table


def _settings(competition: Competition, game: Game) -> dict[str, Any]:
    """Those that aren't the game's own. A setting's default may follow from other settings."""
    kind, given = require_game(competition.terms), dict[str, Any]()
    while True:
        usual = all_settings(create(kind, game.id, given, competition.definition))
        more = {key: value for key, value in all_settings(game).items() if value != usual[key] and key not in given}
        if not more:
            return {key: "none" if value is None else value for key, value in given.items()}
        given |= more


def _options(competition: Competition, game: Game, zone: str) -> dict[str, Any]:
    usual = {name: option.typed(option.default, zone) for name, option in OPTIONS.items()}
    usual |= {"timezone": zone, "entry": "upload", "opens": "never"}
    usual["dealing"] = "duplicate" if competition.entry == "upload" else "independent"
    usual["games"] = "none" if competition.minutes else game.default_games
    options = {name: value for name, value in competition.options.typed().items() if value != usual[name]}
    return options | ({"closed": True} if competition.closed else {})


def _materials(session: Session, competition: Competition, put: Put) -> dict[str, Any]:
    """The handout has a folder of its own, so that no name of its files clashes with ours."""
    lab: dict[str, Any] = {}
    attached = attached_files(session, competition.id)
    files = {each.path: attached_file(session, competition.name, each.path) for each in attached}
    paths = {path: put(f"handout/{path}", content) for path, content in files.items()}
    linked: dict[str, bytes] = {}
    if competition.handout is not None:
        lab["handout"] = put(f"handout/{HANDOUT_FILE}", competition.handout)
        linked = Handout.of(HANDOUT_FILE, competition.handout.encode(), files.get, lambda note: None).files
    if competition.starter is not None:
        lab["starter"] = put("starter.py", competition.starter)
    if competition.rubric:
        lab["rubric"] = put("rubric.toml", rubric_text(Rubric.model_validate(competition.rubric)))
    if others := {each.path: paths[each.path] for each in attached if not each.linked or each.path not in linked}:
        lab["files"] = list(others.values())
    return lab


def _is_found_in_folder(files: dict[str, bytes], main: str) -> bool:
    try:
        return arrange(files, f"{MAIN}:{main.partition(':')[2]}")[1] == main
    except BadArchive:
        return False


def _baselines(session: Session, competition: Competition, put: Put) -> dict[str, str]:
    current = {(each.name or each.entrant.key).casefold(): each for each in replaceable(session, competition.id)}
    named, taken = {}, set[str]()
    for each in current.values():
        name, files = each.name or each.entrant.key, code_of(session, each.version)
        folder = _folder_name(name, taken)
        paths = {path: put(f"baselines/{folder}/{path}", content) for path, content in files.items()}
        file, colon, class_name = each.version.main.partition(":")
        whole = len(files) > 1 or "/" in file
        if whole and not _is_found_in_folder(files, each.version.main):
            raise UsageError(
                f"the baseline {name} of {competition.name} can't be written as a folder, since {file} would not be "
                f"taken for its agent; add it again with that file named {MAIN}"
            )
        named[name] = paths[file].removesuffix(f"/{file}" if whole else "") + colon + class_name
    return named


def _lab(session: Session, competition: Competition, zone: str, put: Put) -> dict[str, Any]:
    if problem := game_problem(competition.terms):
        raise UsageError(f"{competition.name} can't be written out: {problem}")
    game = game_of(competition.terms, competition.definition)
    lab: dict[str, Any] = {"game": game.id}
    if has_game_file(competition):
        stem = re.split(r"[/\\]", game.id)[-1].partition(".")[0]
        lab["game"] = put(f"game/{_folder_name(stem, set())}.toml", game_file_text(competition.definition or {}))
    usual_limits = default_limits(game)
    limits = {key: value for key, value in Limits(**competition.limits) if value != getattr(usual_limits, key)}
    lab |= _options(competition, game, zone) | _materials(session, competition, put)
    tables = {
        "settings": _settings(competition, game),
        "limits": limits,
        "baselines": _baselines(session, competition, put),
    }
    return lab | {key: _inline(values) for key, values in tables.items() if values}


def dump_course(session: Session) -> bytes:
    """The folder, as a zip."""
    competitions = sorted(list_competitions(session), key=lambda each: each.id)
    if not competitions:
        raise UsageError("this server has no competition yet, so there is nothing to write")
    zone = Counter(each.timezone for each in competitions).most_common(1)[0][0]
    packed, labs, taken = io.BytesIO(), {}, set[str]()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for competition in competitions:

            def put(path: str, content: str | bytes, folder: str = _folder_name(competition.name, taken)) -> str:
                archive.writestr(f"{folder}/{path}", content)
                return f"{folder}/{path}"

            labs[competition.name] = _lab(session, competition, zone, put)
        archive.writestr("course.toml", tomlkit.dumps({"timezone": zone, "labs": labs}))
    return packed.getvalue()
