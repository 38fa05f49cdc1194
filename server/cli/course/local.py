"""`arena course new`, `check` and `shift`, which need no server."""

import gc
import shutil
from collections.abc import Iterator
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import typer

from agent_sdk.core.documents.files import read_text
from agent_sdk.core.errors import GameError, UsageError
from agent_sdk.core.text import count
from server.cli.course.rehearsal import Rehearsal, rehearse
from server.cli.terminal import options, output
from server.course.calendar.slots import check_zone
from server.course_folder.checking import check_labs
from server.course_folder.reading import folder_at, read_course, survey
from server.course_folder.shifting import shifted
from server.course_folder.sources import COURSE_FILE
from server.wire.materials import MAX_CHARACTERS
from server.wire.times import read_time

Directory = Annotated[Path, typer.Argument(metavar="DIR", help="The course's folder.")]
Start = Annotated[str, typer.Option("--start", metavar="DATE", help="The day of the earliest date, as 2027-01-25.")]


def _day(start: str) -> date:
    try:
        return read_time(start, "start").date()
    except ValueError as error:
        raise UsageError(f"--start: {error}") from None


def new(
    directory: Directory,
    start: Start,
    timezone: Annotated[str, typer.Option("--timezone", metavar="ZONE", help="Such as America/New_York.")],
    as_json: options.Json = False,
) -> None:
    """Write the ready-made course into a new or empty folder, dated from a day."""
    day, zone = _day(start), check_zone(timezone)
    if directory.exists() and any(each.name != ".git" for each in directory.iterdir()):
        raise UsageError(f"{directory} is not empty; name a new folder")
    course = read_course(Path(str(files("server.course_folder") / "ready_made")))
    moved = shifted(course.files[COURSE_FILE].decode(), day, zone)
    for path, content in (course.files | {COURSE_FILE: moved.text.encode()}).items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_bytes(content)
    output.report(
        as_json,
        {"folder": str(directory), "labs": list(course.labs), "start": day, "end": moved.last, "timezone": zone},
        f"Wrote {count(len(course.labs), 'lab')} into {directory}, from {day} to {moved.last}, in {zone}.",
        f"Its baselines are public; {directory / COURSE_FILE} says how to put in your own.",
        f"Next, run `arena course check {directory}`, then `arena course apply {directory}`.",
    )


def shift(directory: Directory, start: Start, as_json: options.Json = False) -> None:
    """Move all dates by whole days for a new term. Times of day and comments stay."""
    day = _day(start)
    folder_at(directory)
    file = (directory / COURSE_FILE).resolve()
    moved = shifted(read_text(file, MAX_CHARACTERS), day)
    if moved.days:
        draft = file.with_name(f".{file.name}.new")  # so that a full disk can't leave half a file
        draft.write_bytes(moved.text.encode())
        shutil.copymode(file, draft)
        draft.replace(file)
    told = f"Moved {count(moved.dates, 'date')} {count(abs(moved.days), 'day')} {'on' if moved.days > 0 else 'back'}."
    output.report(
        as_json,
        {"days": moved.days, "dates": moved.dates, "start": day, "end": moved.last},
        f"{told if moved.days else 'Nothing moved.'} The course runs from {day} to {moved.last}.",
        *(["The dates now fall on other days of the week."] if moved.days % 7 else []),
    )


def _account(name: str, lab: dict[str, Any]) -> Iterator[str]:
    means = ", ".join(f"{each['key']} {each['mean']:z,.5g}" for each in lab["agents"])
    yield f"{name}: played {count(lab['games'], 'game')}. Means: {means}." if means else f"{name}: nothing was played."
    if marks := lab["starter"]:
        yield f"  The starter would score {marks['points']:g} of {marks['out_of']:g}."
        for part in marks["parts"]:
            points = "?" if part["points"] is None else f"{part['points']:g}"
            yield f"    {part['name']}: {points} of {part['out_of']:g}, {part['reason']}"
    yield from (f"  {note}" for note in lab["notes"])


def check(directory: Directory, games: options.Games = None, as_json: options.Json = False) -> None:
    """Find every mistake with no server, and play each starter and baseline. It runs their code on this machine."""
    labs: dict[str, dict[str, Any]] = {}
    with output.agents_print_to_stderr(), output.progress("Labs") as advance:
        course, mistakes = survey(folder_at(directory))
        gc.freeze()  # earlier games' modules are collected often, which needn't walk through all of ours each time
        for name, found in check_labs(course).items():
            advance(len(labs), len(course.labs))
            try:
                played = rehearse(course.labs[name], found.game, games) if found.game else Rehearsal()
            except GameError as error:
                played = Rehearsal(mistakes=[course.labs[name].mistake("game", str(error))])
            mistakes += found.mistakes + played.mistakes
            labs[name] = {
                "games": played.games,
                "agents": played.agents,
                "starter": played.starter,
                "notes": found.notes,
            }
    mistakes = list(dict.fromkeys(mistakes))
    scored = any(lab["starter"] for lab in labs.values())
    output.report(
        as_json,
        {"ok": not mistakes, "mistakes": [each._asdict() for each in mistakes], "labs": labs},
        *(line for name, lab in labs.items() for line in _account(name, lab)),
        *(["Scores are from a short run among bots. A final is longer, and has the class in it."] if scored else []),
        f"{count(len(mistakes), 'mistake')}:" if mistakes else f"No mistakes in {count(len(labs), 'lab')}.",
        *(f"  {each}" for each in mistakes),
    )
    raise typer.Exit(1 if mistakes else 0)
