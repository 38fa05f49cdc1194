"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from agent_sdk.core.settings import split_settings

AGENT_HELP = "A file, FILE:Class, a folder, a zip, or a sample agent's name."
GAME_HELP = "A game's id (see `arena game list`), a matrix game's file, or a game's FILE.py."

AgentArgument = Annotated[str, typer.Argument(metavar="AGENT", help=AGENT_HELP)]
GameArgument = Annotated[str, typer.Argument(metavar="GAME", help=GAME_HELP)]
NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The competition.")]

Game = Annotated[str | None, typer.Option("--game", help=f"{GAME_HELP} By default the agent's class decides.")]
GameCode = Annotated[
    str | None, typer.Option("--game", metavar="FILE.py", help="The game's file, if the game isn't installed.")
]
Games = Annotated[int | None, typer.Option("--games", min=1, help="Games for each agent; passes, in a round robin.")]
Seed = Annotated[int | None, typer.Option("--seed", help="The same seed gives the same games.")]
Set = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A game setting. Repeat for more.")]
Against = Annotated[
    list[str] | None,
    typer.Option(
        "--against", metavar="AGENT", help="An opponent in place of a bot, or a folder of them. Repeat for more."
    ),
]
Competition = Annotated[str | None, typer.Option("--competition", metavar="NAME", help="Needed if there are several.")]
Run = Annotated[int | None, typer.Option("--run", metavar="ID", help="By default, the one on the leaderboard.")]
AsIn = Annotated[
    str | None,
    typer.Option("--competition", metavar="NAME", help="Use the game, settings and limits of this competition."),
]
Plot = Annotated[Path | None, typer.Option("--plot", metavar="FILE", help="Draw a chart, as PNG, SVG or PDF.")]
Save = Annotated[Path | None, typer.Option("--save", metavar="DIR", help="Write each game's record into a folder.")]
Workers = Annotated[
    int | None, typer.Option("--workers", help="Processes to play on: 1 by default, or -1 for one a core.")
]
Data = Annotated[Path | None, typer.Option(metavar="DIR", help="The data folder; ARENA_DATA, or arena-data.")]
Tls = Annotated[Path | None, typer.Option(metavar="DIR", envvar="ARENA_TLS", help="The cluster's certificates.")]
Unsafe = Annotated[
    bool, typer.Option("--unsafe-no-sandbox", help="Run uploaded code unconfined, with this user's rights.")
]
KeepState = Annotated[
    bool, typer.Option("--keep-state", help="Keep each file's modules from game to game, which the server never does.")
]
HowMany = Annotated[int, typer.Option("--limit", min=1, max=10_000, help="How many, newest first.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


class Dealing(StrEnum):
    duplicate = "duplicate"
    independent = "independent"


def settings_from(pairs: list[str] | None) -> dict[str, str]:
    return split_settings(pairs or ())
