"""`arena admin`: runs."""

from typing import Annotated

import typer

from server.cli import options

app = typer.Typer(help="Staff work, over HTTP.", no_args_is_help=True)


@app.command()
def run(
    name: options.NameArgument,
    seed: Annotated[int | None, typer.Option(help="It is mixed with the competition's secret key.")] = None,
    games: options.Games = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the run and show its standings.")] = False,
    as_json: options.Json = False,
) -> None:
    """Start a run now."""
    from agent_sdk.client.http import competition_path
    from server.cli import output, remote

    with remote.connect(staff=True) as client:
        started = client.post(f"{competition_path(name)}/runs", {"seed": seed, "games": games})
        if not wait:
            output.report(as_json, started, f"Run {started['id']} of {name} is queued.")
            return
        ended = remote.await_run(client, started)
    output.report(as_json, ended, output.standings_section(f"{name}: run {ended['id']}", remote.standings_in(ended)))


@app.command()
def runs(
    name: options.NameArgument,
    limit: Annotated[int, typer.Option(min=1, max=500, help="How many, newest first.")] = 24,
    as_json: options.Json = False,
) -> None:
    """List a competition's runs, with the slots that were missed or skipped."""
    from agent_sdk.client.http import competition_path
    from agent_sdk.core.story import Section
    from server.cli import output, remote

    with remote.connect(staff=True) as client:
        found = client.get(f"{competition_path(name)}/runs", limit=limit)
    rows = [
        [
            str(each["id"]),
            output.when(each["slot"] or each["started_at"]),
            each["status"] + (", final" if each["final"] else "") + (", frozen" if each["frozen"] else ""),
            f"{each['played']} / {each['total']}",
            each["note"] or "",
        ]
        for each in found
    ]
    section = Section("", ["Run", "When", "Status", "Games", "Note"], rows, [] if rows else [f"{name} has no run yet."])
    output.report(as_json, {"runs": found}, section)
