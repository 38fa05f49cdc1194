"""`arena admin export` and `arena admin download`."""

import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.documents.files import read_text
from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import count, show
from server.cli.terminal import options, output, remote
from server.wire.grades import CodeListing, Filled, Gradebook
from server.wire.rubric import MAX_POINTS

_GRADEBOOK_BYTES = 2_000_000


def _query(run: int | None) -> str:
    return "" if run is None else f"?run={run}"


def export(
    name: options.NameArgument,
    run: Annotated[int | None, typer.Option(metavar="ID", help="A finished run, in place of the graded one.")] = None,
    file: Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")] = None,
    into: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A gradebook from Canvas, Moodle or Brightspace.")
    ] = None,
    column: Annotated[str | None, typer.Option(metavar="TITLE", help="The column to fill, or to add.")] = None,
    values: Annotated[
        list[str] | None,
        typer.Option("--value", help="In place of the released points: mean, lead, rank or beats:BASELINE."),
    ] = None,
    points: Annotated[
        float | None, typer.Option(metavar="N", help="What the column is out of, and what beating the baseline earns.")
    ] = None,
    scale: Annotated[
        str | None, typer.Option(metavar="LOW:HIGH", help="Map this span of the value onto 0 to the points, and clip.")
    ] = None,
    too_close: Annotated[
        str | None, typer.Option(metavar="pass|fail", help="For those too close to the baseline to call.")
    ] = None,
    late_penalty: Annotated[
        float | None, typer.Option(metavar="PERCENT", min=0, max=100, help="Of their grade, for each day begun late.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write a CSV of the graded run, or fill a column of your course's gradebook."""
    if values and len(values) > 1:
        raise UsageError("give one --value; for a grade of several parts, attach a rubric")
    if points is not None and not 0 < points <= MAX_POINTS:
        raise UsageError(f"--points must be above 0 and at most {MAX_POINTS:,}, not {points:g}")
    if too_close not in (None, "pass", "fail"):
        raise UsageError(f"--too-close must be 'pass' or 'fail', not {show(too_close)}")
    request = {
        "column": column,
        "value": values[0] if values else None,
        "points": points,
        "scale": scale,
        "too_close": too_close,
        "late_penalty": late_penalty,
    }
    if into and column:
        _fill(name, into, file, run, request, as_json)
        return
    if any(each is not None for each in (into, *request.values())):
        raise UsageError("to fill a gradebook, give both --into FILE and --column TITLE")
    with remote.connect(staff=True) as api:
        book = api.get(Gradebook, f"{competition_path(name)}/gradebook", run=run)
    which = f"run {book.run}, " + ("the graded run" if book.graded else "which is not a graded run")
    if file:
        file.write_text(book.csv(), encoding="utf-8-sig")  # the mark by which Excel knows UTF-8
        output.report(as_json, book, f"Wrote {file}: {which}.")
        return
    if not as_json:
        output.notice(f"This is {which}.")
    output.report_csv(as_json, book, book.csv())


def _fill(
    name: str, into: Path, named: Path | None, run: int | None, request: Mapping[str, object], as_json: bool
) -> None:
    text = read_text(into, _GRADEBOOK_BYTES)
    file = named or into.with_name(f"{into.stem}-filled.csv")
    if named is None and file.exists():
        raise UsageError(f"{file} is there already; name the new file with --output")
    if file.exists() and file.samefile(into):
        raise UsageError(f"--output must be a new file, so that {into} stays as it was")
    with remote.connect(staff=True) as api:
        body = {**request, "text": text, "filename": into.name}
        filled = api.call(Filled, "POST", f"{competition_path(name)}/gradebook/fill{_query(run)}", json=body)
    file.write_bytes(filled.text.encode())
    lists = {
        filled.absent: filled.not_played,
        f"In {into.name} but not in {name}": filled.only_in_file,
        f"In {name} but not in {into.name}": filled.only_in_arena,
    }
    output.report(
        as_json,
        {key: each for key, each in filled.document().items() if key != "text"} | {"output": str(file)},
        f"Wrote {file}, with {count(filled.filled, 'grade')} from {filled.source} in the column {filled.column}.",
        *filled.notes,
        *("\n  ".join([f"{title}:", *who]) for title, who in lists.items() if who),
    )


def download(
    name: options.NameArgument,
    folder: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new or empty folder.")],
    run: Annotated[
        int | None, typer.Option(metavar="ID", help="The versions that played in a run, not the graded ones.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write each entrant's graded code into a folder named by login, for JPlag or MOSS, and list the copies."""
    if folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty; name a new folder, so that old code isn't mixed in")
    path = f"{competition_path(name)}/code"
    with remote.connect(staff=True) as api, tempfile.TemporaryDirectory() as scratch:
        listing = api.call(CodeListing, "GET", path + _query(run), timeout=None)
        packed = Path(scratch, "code.zip")
        api.client.download("GET", f"{path}.zip{_query(run)}", packed)
        with zipfile.ZipFile(packed) as archive:
            archive.extractall(folder)
    which = "the graded versions" if run is None else f"the versions that played in run {run}"
    teams: list[list[Cell]] = [
        [each.folder, ", ".join(each.logins)] for each in listing.entrants if len(each.logins) > 1
    ]
    output.report(
        as_json,
        listing,
        f"Wrote {count(len(listing.entrants), 'folder')} to {folder}: {which}.\n",
        *([Section("Teams", ["Folder", "Members"], teams)] if teams else []),
        Section("Copies", notes=listing.sentences() or ["None found."]),
    )
