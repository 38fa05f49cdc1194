"""`arena admin grades`."""

import math
from typing import Annotated

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import count, show
from server.cli.admin.confirmation import Yes, carry_out
from server.cli.terminal import options, output, remote
from server.wire.grading import DraftGrades, Noted, Released, points_text

app = typer.Typer(help="Draft grades, marks and releases.", no_args_is_help=True)

Login = Annotated[str, typer.Argument(metavar="LOGIN", help="The student.")]


def _path(name: str, part: str = "") -> str:
    return f"{competition_path(name)}/grades{part}"


def _points(typed: str) -> float | None:
    if typed.strip().lower() == "none":
        return None
    try:
        points = float(typed)
    except ValueError:
        points = math.nan
    if not 0 <= points < math.inf:
        raise UsageError(f"the points must be a number of 0 or more, such as 1.5, or none; not {show(typed)}")
    return points


def _cell(points: float | None) -> str:
    return "-" if points is None else points_text(points)


def _sections(draft: DraftGrades) -> list[Section]:
    parts = draft.rows[0].parts if draft.rows else []
    rows: list[list[Cell]] = [
        [
            row.login,
            _cell(row.points),
            " + ".join(_cell(part.points) for part in row.parts),
            count(row.late_days, "day") if row.late_days else "",
            row.version,
            _cell(row.released_points),
        ]
        for row in draft.rows
    ]
    title = f"Draft grades of {draft.competition}" + (f", from run {draft.run}" if draft.run else "")
    legend = [f"The parts, in order: {'; '.join(f'{part.name} ({part.out_of:g})' for part in parts)}."] if parts else []
    columns = [
        "Login",
        f"Points of {draft.out_of:g}" if draft.out_of else "Points",
        "Parts",
        "Late",
        "Version",
        "Released",
    ]
    changes = [f"{row.login}: {row.change}." for row in draft.rows if row.change and row.released_points is not None]
    notes = [f"{row.login}: {' '.join(row.notes)}" for row in draft.rows if row.notes]
    more = [Section("Notes", notes=notes), Section("Since the release", notes=changes), Section("", notes=draft.notes)]
    return [Section(title, columns, rows, legend), *(each for each in more if each.notes)]


@app.command("show")
def show_draft(name: options.NameArgument, as_json: options.Json = False) -> None:
    """Show each student's draft grade, and how it differs from what was released."""
    with remote.connect(staff=True) as api:
        draft = api.get(DraftGrades, _path(name))
    output.report(as_json, draft, *_sections(draft))


@app.command()
def mark(
    name: options.NameArgument,
    login: Login,
    part: Annotated[str, typer.Option("--part", metavar="PART", help="A part of the rubric whose rule is marked.")],
    points: Annotated[str, typer.Option(metavar="N|none", help="none takes the mark away.")],
    comment: Annotated[str, typer.Option(metavar="TEXT", help="The students read it, once it is released.")] = "",
    as_json: options.Json = False,
) -> None:
    """Give a student's team its points for a marked part."""
    body = {"marks": [{"login": login, "part": part, "points": _points(points), "comment": comment}]}
    with remote.connect(staff=True) as api:
        done = api.call(Noted, "POST", _path(name, "/marks"), json=body)
    output.report(as_json, done, *done.notes)


@app.command("set")
def set_grade(
    name: options.NameArgument,
    login: Login,
    points: Annotated[str, typer.Argument(metavar="POINTS|none", help="none lets it follow the rubric again.")],
    why: Annotated[str, typer.Option(metavar="TEXT", help="The student reads it, once it is released.")] = "",
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Set one student's whole grade, in place of the parts and the lateness."""
    body = {"login": login, "points": _points(points), "why": why}
    with remote.connect(staff=True) as api:
        done = carry_out(api, Noted, "POST", _path(name, "/overrides"), yes=yes, json=body)
    output.report(as_json, done, done.notes[0])


@app.command()
def release(
    name: options.NameArgument,
    logins: Annotated[list[str] | None, typer.Argument(metavar="[LOGIN]...", help="Only these students.")] = None,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Store the draft grades for good, and show each student theirs."""
    with remote.connect(staff=True) as api:
        done = carry_out(api, Released, "POST", _path(name, "/releases"), yes=yes, json={"logins": logins or []})
    left_out = [f"Left out: {', '.join(done.left_out)}."] if done.left_out else []
    output.report(as_json, done, done.notes[0], *left_out)
