"""`arena market`."""

from functools import partial
from pathlib import Path

from agent_sdk.core.blame import game_code
from agent_sdk.core.errors import UsageError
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
    run: options.Run = None,
    competition: options.Competition = None,
    plot: options.Plot = None,
    game: options.GameCode = None,
    as_json: options.Json = False,
) -> None:
    """Show what the whole class paid or chose in a run, with no names."""
    check_chart_file(plot)
    lineup.load_game_code(game)
    with remote.connect(staff=True) as course:
        found = course.get(RunMarket, f"/runs/{remote.choose_run(course, competition, run).id}/market")
        if plot:
            course_game.require_kind(course, found.kind)
    if plot:
        _draw(found, plot)
    title = f"{found.competition}, run {found.run}: the market, from {found.source}\n"
    output.report(as_json, found, title, *found.sections)
