"""`arena course apply` and `arena course dump`, which need a server."""

import tempfile
import zipfile
from pathlib import Path
from typing import Annotated

import typer

from agent_sdk.core.documents.story import Section
from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import count
from server.cli.admin.confirmation import Yes, carry_out
from server.cli.terminal import options, output, remote
from server.wire.course_folder import CourseApplied


def apply(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The course's folder.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the difference.")] = False,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Show how the folder differs from the server, ask, and make it so."""
    from server.course_folder.reading import pack_course, read_course  # slow to import

    body = {"content": pack_course(read_course(folder)), "headers": {"Content-Type": "application/zip"}}
    with remote.connect(staff=True) as api:
        if dry_run:
            done = api.call(CourseApplied, "POST", "/course", params={"dry_run": True}, **body)
        else:
            done = carry_out(api, CourseApplied, "POST", "/course", yes=yes, asks=lambda it: bool(it.details), **body)
    parts: list[Section | str] = []
    if dry_run:
        parts += [Section(name, notes=lines) for name, lines in done.changes.items()]
        parts += [*(each.sentence() for each in done.touched), *done.notes]
    if not done.changes:
        parts.append("The server already matches the folder.")
    elif dry_run:
        parts.append(f"{count(len(done.changes), 'lab')} would change. Nothing was done.")
    else:
        parts.append(f"Applied the course to {', '.join(done.changes)}.")
    output.report(as_json, done, *parts)


def dump(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    as_json: options.Json = False,
) -> None:
    """Write the server's labs as a course's folder."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder; name a new one, so that nothing is written over")
    with remote.connect(staff=True) as api, tempfile.TemporaryDirectory() as scratch:
        api.client.download("GET", "/course", packed := Path(scratch, "course.zip"))
        with zipfile.ZipFile(packed) as archive:
            archive.extractall(folder)
            files = sorted(archive.namelist())
    told = f"Wrote {count(len(files), 'file')} to {folder}. Keep it from students: it holds the baselines' code."
    output.report(as_json, {"folder": str(folder), "files": files}, told)
