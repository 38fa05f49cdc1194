"""`arena market`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.errors import UsageError
from agent_sdk.core.game_errors import game_code
from agent_sdk.games.registry import kind_named
from server.cli.terminal import course_game, lineup, options, output, remote
from server.cli.terminal.plots import check_chart_file, save_chart
from server.wire.runs import RunMarket


def _draw(found: RunMarket, plot: Path) -> None:
    kind = kind_named(found.kind)
    if kind.draw_market_rows is None:
        raise UsageError(f"the market of {found.kind} has no chart")
    with game_code(kind):
        save_chart(partial(kind.draw_market_rows, found.rows), plot)


def market(
    run: Annotated[
        int | None, typer.Option("--run", metavar="ID", help="That run alone. By default, the newest runs together.")
    ] = None,
    competition: options.Competition = None,
    plot: options.Plot = None,
    game: options.GameCode = None,
    as_json: options.Json = False,
) -> None:
    """Show what the whole class paid or chose in the newest runs, with no names."""
    check_chart_file(plot)
    lineup.load_game_code(game)
    with remote.connect(staff=True) as api:
        if run is None:
            path = competition_path(remote.choose_competition(api, competition).name)
        else:
            path = f"/runs/{remote.choose_run(api, competition, run).id}"
        found = api.get(RunMarket, f"{path}/market")
        if plot:
            course_game.require_kind(api, found.kind)
    if plot:
        _draw(found, plot)
    title = f"{found.competition}, {found.which_runs}: the market, from {found.source}"
    output.report(as_json, found, title, f"{found.note}\n", *found.sections)
