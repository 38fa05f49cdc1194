"""`arena leaderboard`."""

from typing import Annotated

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.errors import ArenaError
from server.cli.terminal import options, output, remote
from server.wire.runs import Leaderboard, RunDetail, legend_of


def leaderboard(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The competition, if there are several.")] = None,
    competition: Annotated[str | None, typer.Option("--competition", metavar="NAME", help="The same as NAME.")] = None,
    run: Annotated[int | None, typer.Option(help="An earlier run's id, in place of the latest.")] = None,
    latest: Annotated[bool, typer.Option("--latest", help="The latest run alone, not the overall table.")] = False,
    as_json: options.Json = False,
) -> None:
    """Show a competition's overall table, or one run's standings."""
    if name and competition and name != competition:
        raise typer.BadParameter("name one competition, not two", param_hint="--competition")
    if latest and run is not None:
        raise typer.BadParameter("pass --latest or --run, not both", param_hint="--latest")
    with remote.connect() as api:
        chosen = remote.choose_competition(api, name or competition)
        name = chosen.name
        if run is None:
            board = api.get(Leaderboard, f"{competition_path(name)}/leaderboard")
        else:
            found = api.get(RunDetail, f"/runs/{run}")
            if found.competition != name or found.status != "finished":
                raise ArenaError(f"run {run} is not a finished run of {name}")
            about = found.document()
            board = Leaderboard.model_validate({"competition": name, "standings": about.pop("standings"), "run": about})
    if (shown := board.run) is None:
        output.report(as_json, board, f"{name} has no finished run yet.")
        return
    if board.overall and not latest:
        title = f"{name}: overall, {board.overall[0].source} pooled"
        hint = f"It starts again when any agent changes. For run {shown.id} alone: arena leaderboard {name} --latest"
        output.report(as_json, board, output.standings_section(title, board.overall), *legend_of(board.overall), hint)
        return
    title = ", ".join([f"{name}: run {shown.id}, {output.when(shown.when, chosen.timezone)}", *shown.marks])
    output.report(as_json, board, output.standings_section(title, board.standings))
