"""`arena admin competition attach`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.documents.files import read_bytes, read_text
from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import count
from server.cli.admin.confirmation import Yes, carry_out
from server.cli.terminal import options, output, remote
from server.wire.materials import MAX_CHARACTERS, MAX_FILE_BYTES, Materials, in_base64


class Part(StrEnum):
    handout = "handout"
    starter = "starter"
    rubric = "rubric"
    files = "files"


def _section(it: Materials) -> Section:
    source, whose = it.game_source, "staff's" if it.own_starter else "the game's"
    rows: list[list[Cell]] = [
        ["SDK", it.install or "no pip command; set ARENA_INSTALL on the server"],
        ["Game", (source.file or source.install or f"the package {source.package}") if source else "built in"],
        ["Starter", f"{whose}, {count(len(it.starter.splitlines()), 'line')}" if it.starter else "none"],
        ["Handout", count(len(it.handout.splitlines()), "line") if it.handout else "none"],
        ["Rubric", f"{count(len(it.rubric.parts), 'part')}, out of {it.rubric.out_of:g}" if it.rubric else "none"],
        ["Files", ", ".join(dict.fromkeys(each.path for each in it.files)) or "none"],
    ]
    return Section(f"Materials of {it.competition}", ["Part", "Students get"], rows)


def attach(
    name: options.NameArgument,
    handout: Annotated[
        Path | None, typer.Option(metavar="FILE", help="In Markdown, with what it links to; or a PDF.")
    ] = None,
    starter: Annotated[Path | None, typer.Option(metavar="FILE.py", help="A starter, in place of the game's.")] = None,
    rubric: Annotated[Path | None, typer.Option(metavar="FILE.toml", help="The parts of the grade.")] = None,
    files: Annotated[
        list[Path] | None, typer.Option("--file", metavar="FILE", help="Another file. Repeat for all of them.")
    ] = None,
    remove: Annotated[list[Part] | None, typer.Option(help="Take one away. Repeat for more.")] = None,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Give students a handout, a rubric or your own starter. With no option, show what they get."""
    texts = {Part.starter: starter, Part.rubric: rubric}
    change: dict[str, object] = {part: read_text(file, MAX_CHARACTERS) for part, file in texts.items() if file}
    if handout:
        from server.markup.handouts import Handout  # slow to import, and few staff commands need it

        read = Handout.read(handout)
        change |= {"handout": read.text, "handout_files": in_base64(read.files)}
    if files:
        if len({file.name for file in files}) < len(set(files)):
            raise UsageError("two of the files have the same name; rename one")
        change["files"] = in_base64({file.name: read_bytes(file, MAX_FILE_BYTES) for file in files})
    for part in remove or ():
        if part in change:
            raise UsageError(f"give the {part} or --remove {part}, not both")
        change[part] = None
    path = f"{competition_path(name)}/materials"
    with remote.connect(staff=True) as api:
        if change:
            materials = carry_out(api, Materials, "PATCH", path, yes=yes, json=change)
        else:
            materials = api.get(Materials, path)
    output.report(as_json, materials, _section(materials))
