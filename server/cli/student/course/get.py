"""`arena get`."""

import itertools
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.errors import ArenaError, UsageError
from agent_sdk.games.origins import digest
from server.cli.terminal import course_game, options, output, remote
from server.wire.materials import HANDOUT_FILE, STARTER_FILE, Materials


@dataclass(frozen=True)
class Delivery:
    """What became of one file."""

    file: str
    part: str
    status: Literal["written", "updated", "current", "kept"]
    old_copy: str | None = None

    def sentence(self) -> str:
        return {
            "written": f"Wrote {self.file}, the {self.part}.",
            "updated": f"Updated {self.file}, the {self.part}. What you had is now {self.old_copy}.",
            "current": f"{self.file}, the {self.part}, is up to date.",
            "kept": f"Left your {self.file} as it is; it differs from the course's {self.part}.",
        }[self.status]


def _set_aside(file: Path) -> Path:
    """Its new name doesn't end in .py, so that it is never taken for an agent or a game."""
    names = (Path(f"{file}.old{number if number > 1 else ''}") for number in itertools.count(1))
    return file.rename(next(name for name in names if not os.path.lexists(name)))


def _deliver(file: Path, part: str, content: bytes, *, replace: bool) -> Delivery:
    if course_game.fingerprint_of(file) == digest(content):
        return Delivery(file.name, part, "current")
    if os.path.lexists(file) and not replace:
        return Delivery(file.name, part, "kept")
    try:
        old = _set_aside(file) if os.path.lexists(file) else None
        with file.open("xb") as new:
            new.write(content)
    except OSError as error:
        raise UsageError(f"can't write {file} in this folder: {error.strerror}") from None
    return Delivery(file.name, part, "updated" if old else "written", old.name if old else None)


def _download_game(api: remote.ApiClient, path: str, fingerprint: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="arena-") as folder:
        api.client.download("GET", f"{path}/game", Path(folder, "game"))
        content = Path(folder, "game").read_bytes()
    if digest(content) != fingerprint:
        raise ArenaError("the game's file changed or was damaged on its way, so nothing was written; try again")
    return content


def get(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The competition, if there are several.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Also replace a game file that you edited. Yours is kept as FILE.old.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Write a competition's game file, starter and handout into this folder."""
    done, advice = list[Delivery](), list[str]()
    with remote.connect(staff=True) as api:
        chosen = remote.choose_competition(api, name)
        if chosen.problem:
            raise ArenaError(chosen.problem)
        name, path = chosen.name, f"{competition_path(chosen.name)}/materials"
        materials = api.get(Materials, path)
        if (source := materials.game_source) and source.file:
            file, content = course_game.local_file(source.file), _download_game(api, path, source.fingerprint)
            done.append(_deliver(file, "game", content, replace=replace or course_game.was_fetched(file)))
            course_game.note_fetched(content, chosen.game.kind)
    blocked = any(each.status == "kept" for each in done)
    if blocked:
        advice.append(
            f"To play as {name} does, run `arena get {name} --replace`, which keeps yours under another name."
        )
    elif source and not source.file:
        try:
            course_game.require_game(chosen)
        except UsageError as error:
            advice.append(f"{error}.")
    if materials.starter:
        done.append(_deliver(Path(STARTER_FILE), "starter", materials.starter.encode(), replace=False))
        if done[-1].status == "kept":
            advice.append(f"For the starter under another name: arena new starter.py --competition {name}")
    else:
        advice.append(f"{name} has no starter, so write {STARTER_FILE} yourself.")
    if materials.handout:
        file, content = Path(HANDOUT_FILE), materials.handout.encode()
        done.append(_deliver(file, "handout", content, replace=course_game.was_fetched(file)))
        course_game.note_fetched(content)
    if not blocked:
        advice.append(f"Next:\n\n    arena test {STARTER_FILE} --competition {name}")
    document = {"competition": name, "files": done, "game_source": source}
    output.report(as_json, document, *(each.sentence() for each in done), *advice)
    raise typer.Exit(1 if blocked else 0)
