"""Printing. Results go to stdout; progress, notices and agents' prints go to stderr."""

import codecs
import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Protocol

from pydantic_core import to_jsonable_python
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table as Grid

from agent_sdk.core.documents.story import Cell, MarkdownSection, ScoreSection, Section, format_signed, shown_rows
from agent_sdk.core.errors import ArenaError, ServerError, UsageError
from agent_sdk.core.figures.intervals import TOO_FEW
from agent_sdk.core.settings import typed
from agent_sdk.core.text import printable
from agent_sdk.tournament.standings import Standing, decimals_of, range_note, told_apart
from server.wire.reply import Reply
from server.wire.runs import Pooled
from server.wire.times import time_in

_UNBOUNDED = 10_000


def _console(*, stderr: bool = False) -> Console:
    # Users' text is never markup.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str = "", style: str | None = None) -> None:
    _console().print(printable(text), style=style, soft_wrap=True)


def notice(text: str) -> None:
    _console(stderr=True).print(printable(text), soft_wrap=True)


def print_json(document: Any) -> None:
    if isinstance(document, Reply):
        document = document.document()
    print(json.dumps(to_jsonable_python(document), indent=2))


def print_error(code: str, message: str) -> None:
    print_json({"error": {"code": code, "message": message}})


def report(as_json: bool, document: Any, *parts: Section | str) -> None:
    """A command's result, in the form that was asked for."""
    if as_json:
        print_json(document)
        return
    for part in parts:
        if isinstance(part, str):
            say(part)
        else:
            show(part)


def report_csv(as_json: bool, document: Any, sheet: str) -> None:
    """A result that is a CSV. A file gets UTF-8, since the system's code page may lack the letters of a name."""
    if as_json or sys.stdout.isatty():
        report(as_json, document, *([sheet.rstrip()] if sheet else []))
        return
    # Where that code page is the custom, as on Windows, spreadsheets know UTF-8 only by its mark.
    marked = not sheet.isascii() and codecs.lookup(sys.stdout.encoding).name != "utf-8"
    sys.stdout.flush()
    sys.stdout.buffer.write(printable(sheet).encode("utf-8-sig" if marked else "utf-8", errors="replace"))
    sys.stdout.buffer.flush()


def _folded(text: str) -> str:
    """A long name such as a segment's, broken after an underscore and not within a word."""
    if not re.fullmatch(r"[A-Z_]{14,}", text):
        return text
    return "\n".join(re.findall(r".{1,13}$|.{1,12}_|.+", text))


def _grid(section: Section, fold: Callable[[str], str]) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(section.columns):
        numeric = any(isinstance(row[index], int | float) for row in section.rows)
        grid.add_column(printable(column), justify="right" if numeric else "left", overflow="fold")
    for row in shown_rows(section):
        grid.add_row(*(fold(printable(cell)) for cell in row))
    return grid


def show(section: Section) -> None:
    console = _console()
    if section.title:
        say(section.title, "bold")
    if section.rows:
        if not console.is_terminal:  # a file or a pipe has no width to fold to
            console.width = _UNBOUNDED
        grid = _grid(section, str)
        if console.measure(grid, options=console.options.update_width(_UNBOUNDED)).maximum > console.width:
            grid = _grid(section, _folded)
        console.print(grid)
    if isinstance(section, MarkdownSection):
        from server.cli.terminal.markdown import print_markdown  # slow to import, and few commands need it

        print_markdown(console, "\n".join(section.notes))
    else:
        for note in section.notes:
            say(note)
    say()


def _label(row: Standing, mine: str | None) -> str:
    label = row.name + ("" if row.baseline else " (bot)" if row.bot else " (you)" if row.id == mine else "")
    if isinstance(row, Pooled) and row.new:
        label += " (new)"
    if isinstance(row, Pooled) and row.moved:
        label += f" ({'up' if row.moved > 0 else 'down'} {abs(row.moved)})"
    return label


def standings_section(title: str, standings: Sequence[Standing], mine: str | None = None) -> Section:
    rows: list[list[Cell]] = [
        [row.rank, row.ranks, _label(row, mine), row.mean, row.lead, row.margin, row.games, row.faults]
        for row in told_apart(standings)
    ]
    notes = [
        "Range is the ranks that an agent could well have (95%).",
        "Lead is the mean less the median entrant's, give or take the margin (95%).",
    ]
    if note := range_note(standings):
        notes.append(note)
    columns = ["Rank", "Range", "Agent", "Mean", "Lead", "Margin", "Games", "Faults"]
    if any(row.baseline for row in standings):  # in front of the names, where no name can imitate it
        columns = ["Staff", *columns]
        rows = [["baseline" if row.baseline else "", *cells] for row, cells in zip(standings, rows, strict=True)]
    return ScoreSection(title, columns, rows, notes, decimals_of(standings))


def settings_line(settings: Mapping[str, Any]) -> str:
    """As one would type them after --set."""
    return " ".join(f"{key}={typed(value)}" for key, value in settings.items()) or "there are no settings"


def interval(value: float, margin: float | None, decimals: int) -> str:
    if margin is None:
        return f"{format_signed(value, decimals)} ({TOO_FEW})"
    middle, low, high = (format_signed(each, decimals) for each in (value, value - margin, value + margin))
    return f"{middle} (95% interval {low} to {high})"


def when(moment: datetime | None, zone: str | None) -> str | None:
    """`zone` is the competition's, or None for a time that belongs to no competition."""
    return time_in(moment, zone) if moment else None


class Advance(Protocol):
    def __call__(self, done: int, total: int, note: str = "", /) -> None: ...


@contextmanager
def progress(label: str) -> Iterator[Advance]:
    """Yields a function that takes how much is done, how much there is, and perhaps a note to show."""
    console = _console(stderr=True)
    columns = (TextColumn(label, markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    noted = TextColumn("{task.fields[note]}", markup=False)
    with Progress(*columns, noted, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None, note="")
        yield lambda done, total, note="": bar.update(task, completed=done, total=total or None, note=note)


@contextmanager
def agents_print_to_stderr() -> Iterator[None]:
    """Redirect the file descriptor itself, so that C libraries and worker processes are covered too."""
    sys.stdout.flush()
    stdout, saved = sys.stdout, os.dup(1)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    try:
        yield
    finally:
        stdout.flush()
        sys.stdout = stdout
        os.dup2(saved, 1)
        os.close(saved)


def fail(error: Exception, *, as_json: bool) -> int:
    """Say why a command failed and return its exit code. A bug of ours keeps its traceback."""
    if isinstance(error, OSError) and error.strerror:
        error = UsageError(f"{error.filename}: {error.strerror}" if error.filename else error.strerror)
    if not isinstance(error, ArenaError):
        raise error
    notice(f"error: {error}".replace(": body.", ": ", 1))  # who types a command sees no request's body
    usage = isinstance(error, UsageError)
    if as_json:
        code = error.code if isinstance(error, ServerError) else "usage" if usage else "failed"
        print_error(code, str(error))
    return 2 if usage else 1
