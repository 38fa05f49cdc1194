"""`arena admin`: failing agents, the gradebook and the log."""

from pathlib import Path
from typing import Annotated

import typer

from server.cli.admin.runs import WhichRun
from server.cli.terminal import options


def failing(name: options.NameArgument, run: WhichRun = None, as_json: options.Json = False) -> None:
    """List failing agents with their causes, those with outlying losses, and who hasn't entered."""
    from agent_sdk.core.story import Section
    from server.cli.student.course.status import fault_text
    from server.cli.terminal import output, remote

    found = remote.staff_call("GET", name, "/failing", run=run)

    def section(title: str, key: str) -> Section:
        rows = [
            [
                ", ".join(each["logins"]),
                *(each[column] for column in ("agent", "version", "mean", "faults")),
                fault_text(each["example"] and each["example"]["fault"]) + ("; forfeited" if each["forfeited"] else ""),
            ]
            for each in found[key]
        ]
        return Section(title, ["Login", "Agent", "Version", "Mean", "Faults", "Cause"], rows, [] if rows else ["None."])

    where = f" in run {found['run']}" if found["run"] else ""
    missing = Section("Not entered", notes=[", ".join(found["missing"]) or "None."])
    output.report(
        as_json, found, section(f"Failing{where}", "failing"), section("Outlying losses", "outliers"), missing
    )


def export(
    name: options.NameArgument,
    run: WhichRun = None,
    file: Annotated[Path | None, typer.Option("--output", "-o", help="Write to a file, in place of stdout.")] = None,
    as_json: options.Json = False,
) -> None:
    """Write a gradebook CSV of the run that the leaderboard shows."""
    from agent_sdk.core.sheets import to_csv
    from server.cli.terminal import output, remote

    book = remote.staff_call("GET", name, "/gradebook", run=run)
    sheet = to_csv(book["columns"], book["entrants"])
    if file:
        file.write_text(sheet, encoding="utf-8-sig")  # the mark by which Excel knows UTF-8
    output.report(as_json, book, f"Wrote run {book['run']} to {file}." if file else sheet.rstrip())


def log(
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="How many, newest first.")] = 50,
    as_json: options.Json = False,
) -> None:
    """Show what staff have done."""
    from agent_sdk.core.story import Section
    from server.cli.terminal import output, remote

    with remote.connect(staff=True) as client:
        actions = client.get("/log", limit=limit)
    rows = [[output.when(each["at"]), each["login"], each["action"]] for each in actions]
    output.report(as_json, {"actions": actions}, Section("", ["When", "Who", "What"], rows))
