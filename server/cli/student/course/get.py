"""`arena get`."""

import itertools
import json
import os
import posixpath
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote, unquote

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.errors import ArenaError, UsageError
from agent_sdk.core.text import show
from agent_sdk.games.origins import digest
from server.cli.terminal import course_game, options, output, remote
from server.wire.materials import HANDOUT_FILE, STARTER_FILE, Materials, file_name_problem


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
        return Delivery(file.as_posix(), part, "current")
    if os.path.lexists(file) and not replace:
        return Delivery(file.as_posix(), part, "kept")
    try:
        old = _set_aside(file) if os.path.lexists(file) else None
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as new:
            new.write(content)
    except OSError as error:
        raise UsageError(f"can't write {file} in this folder: {error.strerror}") from None
    return Delivery(file.as_posix(), part, "updated" if old else "written", old.name if old else None)


def _download(api: remote.ApiClient, path: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="arena-") as folder:
        api.client.download("GET", path, Path(folder, "file"))
        return Path(folder, "file").read_bytes()


def _download_game(api: remote.ApiClient, path: str, fingerprint: str) -> bytes:
    if digest(content := _download(api, f"{path}/game")) != fingerprint:
        raise ArenaError("the game's file changed or was damaged on its way, so nothing was written; try again")
    return content


class _Names:
    """What each lab's files are called in this folder. A later lab's get its name too, where they would clash."""

    def __init__(self, lab: str) -> None:
        self._lab = lab
        self._note = remote.config_folder() / "folders" / digest(os.fsencode(Path.cwd()))
        self._labs: dict[str, dict[str, str]] = json.loads(self._note.read_bytes()) if self._note.exists() else {}

    def of(self, path: str) -> Path:
        own, file = self._labs.setdefault(self._lab, {}), Path(path)
        if path not in own:
            others = {name for lab, names in self._labs.items() if lab != self._lab for name in names.values()}
            suffix = re.sub(r"\W", "_", self._lab)  # so that an agent's file can still be imported
            clashes = path in others and os.path.lexists(file)
            own[path] = file.with_stem(f"{file.stem}_{suffix}").as_posix() if clashes else path
            self._note.parent.mkdir(parents=True, exist_ok=True)
            self._note.write_text(json.dumps(self._labs), encoding="utf-8")
        return Path(own[path])


def _deliver_or_offer(file: Path, part: str, content: bytes) -> Iterator[Delivery]:
    """If the student has edited theirs, a changed one is written beside it, once."""
    yield (delivery := _deliver(file, part, content, replace=course_game.was_fetched(file)))
    if delivery.status == "kept" and course_game.is_new(content):
        yield _deliver(file.with_stem(f"{file.stem}_new"), f"{part} as it is now", content, replace=True)
    course_game.note_fetched(content)


def _with_links_to(names: dict[str, str], handout: str) -> str:
    """Or a second lab's handout would show the first one's files."""

    def relink(found: re.Match[str]) -> str:
        path = posixpath.normpath(unquote(found["address"].strip("<>")))
        return found[0] if names.get(path, path) == path else found["before"] + quote(names[path])

    return re.sub(r"(?P<before>\][(:] *)(?P<address><[^<>\n]*>|[^\s()#?]+)", relink, handout)


def _download_files(api: remote.ApiClient, path: str, materials: Materials) -> dict[str, bytes]:
    """Their names come from a server, so they aren't trusted."""
    for each in materials.files:
        if problem := file_name_problem(each.path):
            raise ArenaError(f"the server has a file {show(each.path)}, but {problem}; tell the staff")
    return {each.path: _download(api, f"{path}/files/{quote(each.path)}") for each in materials.files}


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
        files = _download_files(api, path, materials)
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
    names = _Names(name)
    agent = names.of(STARTER_FILE)
    if materials.starter:
        done.append(_deliver(agent, "starter", materials.starter.encode(), replace=False))
        if done[-1].status == "kept":
            advice.append(f"For the starter under another name: arena new starter.py --competition {name}")
    else:
        advice.append(f"{name} has no starter, so write {agent} yourself.")
    if materials.handout:
        handout = _with_links_to(
            {each: names.of(each).as_posix() for each in (*files, STARTER_FILE)}, materials.handout
        )
        done += _deliver_or_offer(names.of(HANDOUT_FILE), "handout", handout.encode())
    for attached, content in files.items():
        done += _deliver_or_offer(names.of(attached), "lab's file", content)
    if not blocked:
        advice.append(f"Next:\n\n    arena test {agent} --competition {name}")
    document = {"competition": name, "files": done, "game_source": source}
    output.report(as_json, document, *(each.sentence() for each in done), *advice)
    raise typer.Exit(1 if blocked else 0)
