"""`arena admin competition`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import count
from agent_sdk.games.registry import is_code, open_code, read_game_file
from server.cli.admin.confirmation import Yes, carry_out
from server.cli.admin.sizes import request_from, with_flags
from server.cli.terminal import options, output, remote
from server.wire.competitions import CHANGEABLE, OPTIONS, CompetitionInfo, CompetitionSaved, Limits
from server.wire.runs import Estimate

app = typer.Typer(help="Create and change competitions.", no_args_is_help=True)

Limit = Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help=f"One of {', '.join(Limits.model_fields)}.")]


def _changes(settings: list[str] | None, limits: list[str] | None, flags: dict[str, Any]) -> dict[str, Any]:
    return request_from(flags) | {"settings": options.settings_from(settings), "limits": options.settings_from(limits)}


def _size(competition: CompetitionInfo) -> Cell:
    size: Cell = f"{competition.minutes:g} min" if competition.minutes else competition.games
    return f"{size}, {count(competition.opponents, 'opponent')}" if competition.opponents else size


def _next_run(competition: CompetitionInfo) -> str | None:
    if isinstance(competition.opens, datetime):
        return f"draft until {output.when(competition.opens, competition.timezone)}"
    if competition.opens:
        return "draft"
    if competition.closed or competition.frozen:
        return "closed" if competition.closed else "frozen"
    return "the final" if competition.final_is_next else output.when(competition.next_run, competition.timezone)


def _show(competitions: list[CompetitionInfo], document: Any, as_json: bool, *told: str) -> None:
    rows: list[list[Cell]] = [
        [
            each.name,
            each.game.id,
            each.entry,
            _size(each),
            f"{each.schedule} ({each.timezone})" if each.schedule else "none",
            _next_run(each),
            output.when(each.deadline, each.timezone),
        ]
        for each in competitions
    ]
    columns = ["Competition", "Game", "Entry", "Games", "Schedule", "Next run", "Deadline"]
    problems = [f"{each.name}: {each.problem}." for each in competitions if each.problem]
    output.report(
        as_json, document, Section("", columns, rows, problems if rows else ["There is no competition yet."]), *told
    )


def _save(method: str, path: str, body: dict[str, Any], as_json: bool, yes: bool = False) -> None:
    with remote.connect(staff=True) as api:
        saved = carry_out(api, CompetitionSaved, method, path, yes=yes, json=body)
        playable = not (saved.closed or saved.problem)
        estimate = api.call(Estimate, "POST", f"{competition_path(saved.name)}/estimate") if playable else None
    if estimate is None:
        _show([saved], saved, as_json, *saved.notes)
    else:
        _show([saved], saved.document() | {"estimate": estimate.document()}, as_json, estimate.sentence(), *saved.notes)


def _patch(name: str, changes: dict[str, Any], as_json: bool, yes: bool = False) -> None:
    _save("PATCH", competition_path(name), changes, as_json, yes)


@app.command()
@with_flags(OPTIONS, with_defaults=True)
def create(
    name: options.NameArgument,
    game: Annotated[str | None, typer.Option("--game", metavar="GAME", help=options.GAME_HELP)] = None,
    like: Annotated[
        str | None, typer.Option(metavar="OTHER", help="Copy its game, settings, limits, baselines, rubric and teams.")
    ] = None,
    settings: options.Set = None,
    limit: Limit = None,
    as_json: options.Json = False,
    **flags: Any,
) -> None:
    """Create a competition."""
    if not (game or like):
        raise UsageError("give its game with --game, or a competition to copy with --like")
    if game and is_code(game):  # only its id is sent: the server must have the code already
        game = open_code(Path(game)).kind
    body = _changes(settings, limit, flags) | ({"like": like} if like else {})
    body |= {"game": Path(game).name, "game_file": read_game_file(game)} if game else {}
    _save("POST", "/competitions", body | {"name": name}, as_json)


@app.command("list")
def list_competitions(as_json: options.Json = False) -> None:
    """List the competitions."""
    with remote.connect(staff=True) as api:
        competitions = api.get_list(CompetitionInfo, "/competitions")
    _show(competitions, {"competitions": [each.document() for each in competitions]}, as_json)


@app.command("set")
@with_flags(CHANGEABLE, with_defaults=False)
def change(
    name: options.NameArgument,
    settings: options.Set = None,
    limit: Limit = None,
    as_json: options.Json = False,
    yes: Yes = False,
    **flags: Any,
) -> None:
    """Change a competition's options. `none` takes away an option's value."""
    _patch(name, _changes(settings, limit, flags), as_json, yes)


@app.command()
def close(name: options.NameArgument, as_json: options.Json = False) -> None:
    """Stop a competition's schedule and entries. Its results stay, and staff can still start a run."""
    _patch(name, {"closed": True}, as_json)


@app.command()
def reopen(name: options.NameArgument, as_json: options.Json = False) -> None:
    """Open a closed competition again."""
    _patch(name, {"closed": False}, as_json)
