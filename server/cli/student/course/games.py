"""`arena games`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.core.errors import ArenaError
from agent_sdk.core.plain import adapter
from agent_sdk.core.text import count
from agent_sdk.referee.record import Record, SeatView
from server.cli.terminal import options, output, remote
from server.cli.terminal.saving import Saver, games_of
from server.wire.people import Me
from server.wire.runs import GameInfo, RunInfo


def _scores(game: GameInfo) -> list[float]:
    """Where hands are private, a student is told only their own."""
    return [score for score in game.scores if score is not None]


def _own_row(game: GameInfo) -> dict[str, Cell]:
    row: dict[str, Cell] = {"Game": str(game.id), "Seat": game.seat, "Score": game.score}
    if (scores := _scores(game)) == game.scores:
        row["Participant"] = f"{1 + sum(score > game.score for score in scores)} of {len(scores)}"
        row["Best at the table"] = max(scores)
    return row | {"Faults": game.faults[game.seat or 0]}


def _own_games(run: RunInfo, own: Sequence[GameInfo], staff: bool) -> Section:
    rows = list(map(_own_row, own))
    if own:
        note = f"To see why: arena replay {own[0].id}"
    elif staff:
        note = f"Staff have no games of their own. For everyone's: arena games --all --run {run.id}"
    else:
        note = "You weren't in it, or its games have been pruned."
    title = f"{run.competition}, run {run.id}: {count(len(own), 'game')} of yours, worst first"
    return Section(title, list(rows[0]) if rows else [], [list(row.values()) for row in rows], [note])


def _all_games(run: RunInfo, stored: Sequence[GameInfo]) -> Section:
    rows: list[list[Cell]] = [
        [str(each.id), min(_scores(each)), max(_scores(each)), sum(filter(None, each.faults))] for each in stored
    ]
    notes = []
    if not stored:
        notes.append("Its games have been pruned." if run.played else "It has played no game.")
    elif len(stored) < run.played:
        notes.append(f"It played {run.played:,}. Of the others, a run by the clock keeps only the scores.")
    if run.status in ("queued", "running"):
        notes.append("The run hasn't ended, so there will be more.")
    title = f"{run.competition}, run {run.id}: {count(len(stored), 'game')} on record"
    return Section(title, ["Game", "Lowest score", "Highest score", "Faults"], rows, notes)


def games(
    run: options.Run = None,
    save: options.Save = None,
    competition: options.Competition = None,
    as_json: options.Json = False,
    everyone: Annotated[
        bool, typer.Option("--all", help="For staff: every game of the run. Instructors can save their whole records.")
    ] = False,
) -> None:
    """List your games of a run, worst first, and download them."""
    saver = Saver(save)
    with remote.connect(staff=everyone) as api:
        staff = api.get(Me, "/me").staff
        if everyone and not staff:
            raise ArenaError("--all needs a staff token; without it, you get your own games")
        chosen = remote.choose_run(api, competition, run)
        found = games_of(api, chosen.id)
        if not everyone:
            found = sorted((each for each in found if each.seat is not None), key=lambda it: it.score)
        shape = adapter(Record if everyone else SeatView)
        with output.progress("Downloading") as advance:
            for done, each in enumerate(found if save else (), 1):
                saver.save(shape.validate_python(api.client.get(f"/games/{each.id}")), each.id)
                advance(done, len(found))
    listed = [each.document() | {"score": None if everyone else each.score} for each in found]
    document = {"competition": chosen.competition, "run": chosen.id, "games": listed}
    output.report(as_json, document, _all_games(chosen, found) if everyone else _own_games(chosen, found, staff))
    saver.tell()
