"""`arena admin competition attach`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.documents.files import read_text
from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import count
from server.cli.admin.confirmation import Yes, carry_out
from server.cli.terminal import options, output, remote
from server.wire.materials import MAX_CHARACTERS, Materials


class Part(StrEnum):
    handout = "handout"
    starter = "starter"
    rubric = "rubric"


def _section(it: Materials) -> Section:
    source, whose = it.game_source, "staff's" if it.own_starter else "the game's"
    rows: list[list[Cell]] = [
        ["SDK", it.install or "no pip command; set ARENA_INSTALL on the server"],
        ["Game", (source.file or source.install or f"the package {source.package}") if source else "built in"],
        ["Starter", f"{whose}, {count(len(it.starter.splitlines()), 'line')}" if it.starter else "none"],
        ["Handout", count(len(it.handout.splitlines()), "line") if it.handout else "none"],
        ["Rubric", f"{count(len(it.rubric.parts), 'part')}, out of {it.rubric.out_of:g}" if it.rubric else "none"],
    ]
    return Section(f"Materials of {it.competition}", ["Part", "Students get"], rows)


def attach(
    name: options.NameArgument,
    handout: Annotated[Path | None, typer.Option(metavar="FILE.md", help="A handout, in Markdown.")] = None,
    starter: Annotated[Path | None, typer.Option(metavar="FILE.py", help="A starter, in place of the game's.")] = None,
    rubric: Annotated[Path | None, typer.Option(metavar="FILE.toml", help="The parts of the grade.")] = None,
    remove: Annotated[list[Part] | None, typer.Option(help="Take one away. Repeat for more.")] = None,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Give students a handout, a rubric or your own starter. With no option, show what they get."""
    files = {Part.handout: handout, Part.starter: starter, Part.rubric: rubric}
    change: dict[str, str | None] = {part: read_text(file, MAX_CHARACTERS) for part, file in files.items() if file}
    for part in remove or ():
        if files[part]:
            raise UsageError(f"give --{part} or --remove {part}, not both")
        change[part] = None
    path = f"{competition_path(name)}/materials"
    with remote.connect(staff=True) as api:
        if change:
            materials = carry_out(api, Materials, "PATCH", path, yes=yes, json=change)
        else:
            materials = api.get(Materials, path)
    output.report(as_json, materials, _section(materials))
