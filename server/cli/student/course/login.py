"""A student and a course's server: `login`, `play` and `leaderboard`."""

import os
import sys
from typing import Annotated

import typer

from server.cli.terminal import options


def login(
    url: Annotated[str, typer.Argument(metavar="URL", help="The course's server.")],
    token: Annotated[str | None, typer.Option(help="Else ARENA_TOKEN, else it is asked for.")] = None,
    as_json: options.Json = False,
) -> None:
    """Check a token and remember it, with the server's address."""
    from agent_sdk.client.http import Client
    from server.cli.terminal import output, remote

    token = token or os.environ.get("ARENA_TOKEN")
    if not token:
        token = typer.prompt("Token", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline()
    with Client(url, token) as client:
        me = client.get("/me")
        path = remote.save_login(client.url, str(token).strip())
    output.report(as_json, me | {"url": client.url}, f"Logged in to {client.url} as {me['login']}. Saved in {path}.")


def play(agent: options.AgentArgument, competition: options.Competition = None, save: options.Save = None) -> None:
    """Connect an agent to a live competition, and play every run until Ctrl-C."""
    from server.cli.student.course.play import play_live

    raise typer.Exit(play_live(agent, competition, save))


def leaderboard(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The competition, if there are several.")] = None,
    competition: Annotated[str | None, typer.Option("--competition", metavar="NAME", help="The same as NAME.")] = None,
    run: Annotated[int | None, typer.Option(help="An earlier run's id, in place of the latest.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show a competition's latest standings."""
    from agent_sdk.client.http import competition_path
    from agent_sdk.core.errors import ArenaError
    from server.cli.terminal import output, remote

    if name and competition and name != competition:
        raise typer.BadParameter("name one competition, not two", param_hint="--competition")
    with remote.connect() as client:
        name = name or competition or remote.choose_competition(client, None)["name"]
        if run is None:
            board = client.get(f"{competition_path(name)}/leaderboard")
        else:
            found = client.get(f"/runs/{run}")
            if found["competition"] != name or found["status"] != "finished":
                raise ArenaError(f"run {run} is not a finished run of {name}")
            board = {"competition": name, "standings": found.pop("standings"), "run": found}
    if (shown := board["run"]) is None:
        output.report(as_json, board, f"{name} has no finished run yet.")
        return
    title = f"{name}: run {shown['id']}, {output.when(shown['ended_at'])}" + (", frozen" if shown["frozen"] else "")
    output.report(as_json, board, output.standings_section(title, remote.standings_in(board)))
