"""`arena games`."""

from typing import Annotated

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.core.errors import ArenaError, UsageError
from agent_sdk.core.plain import adapter
from agent_sdk.core.text import count
from agent_sdk.referee.record import SeatView
from server.cli.terminal import options, output, remote
from server.cli.terminal.saving import Saver, games_of
from server.wire.runs import Leaderboard, RunInfo


def _run(course: remote.Course, competition: str | None, run_id: int | None) -> RunInfo:
    if run_id is not None:
        run = course.get(RunInfo, f"/runs/{run_id}")
        if competition not in (None, run.competition):
            raise UsageError(f"run {run_id} is of {run.competition}, not of {competition}")
        return run
    name = remote.choose_competition(course, competition).name
    if latest := course.get(Leaderboard, f"{competition_path(name)}/leaderboard").run:
        return latest
    raise ArenaError(f"{name} has no finished run yet")


def games(
    run: Annotated[int | None, typer.Option(metavar="ID", help="By default, the one on the leaderboard.")] = None,
    save: options.Save = None,
    competition: options.Competition = None,
    as_json: options.Json = False,
) -> None:
    """List your games of a run, worst first, and download them."""
    saver = Saver(save)
    with remote.connect() as course:
        chosen = _run(course, competition, run)
        own = sorted((each for each in games_of(course, chosen.id) if each.seat is not None), key=lambda it: it.score)
        with output.progress("Downloading") as advance:
            for done, each in enumerate(own if save else (), 1):
                saver.save(adapter(SeatView).validate_python(course.client.get(f"/games/{each.id}")), each.id)
                advance(done, len(own))
    rows: list[list[Cell]] = [
        [
            str(each.id),
            each.seat,
            each.score,
            f"{1 + sum(score > each.score for score in each.scores)} of {len(each.scores)}",
            max(each.scores),
            each.faults[each.seat or 0],
        ]
        for each in own
    ]
    note = f"To see why: arena replay {own[0].id}" if own else "You weren't in it, or its games have been pruned."
    title = f"{chosen.competition}, run {chosen.id}: {count(len(own), 'game')} of yours, worst first"
    listed = [each.document() | {"score": each.score} for each in own]
    columns = ["Game", "Seat", "Score", "Place", "Best at the table", "Faults"]
    document = {"competition": chosen.competition, "run": chosen.id, "games": listed}
    output.report(as_json, document, Section(title, columns, rows, [note]))
    saver.tell()
