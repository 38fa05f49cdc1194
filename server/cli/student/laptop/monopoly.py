"""`arena monopoly`."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from agent_sdk.core.documents.sheets import csv_file
from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.monopoly.charts import draw_studies
from agent_sdk.monopoly.study import MonopolyStudy, simulate_monopoly
from server.cli.terminal import options, output
from server.cli.terminal.plots import check_chart_file, save_chart


class Scenario(StrEnum):
    dice = "dice"
    jail = "jail"
    doubles = "doubles"
    cards = "cards"


class Shuffle(StrEnum):
    cut = "cut"
    full = "full"


def _section(title: str, studies: list[MonopolyStudy]) -> Section:
    columns = ["Field", "Name"]
    rows: list[list[Cell]] = [[field.field, field.name] for field in studies[0].fields]
    for study in studies:
        columns += [study.name if len(studies) > 1 else "Simulated", "Exact"]
        for row, field in zip(rows, study.fields, strict=True):
            margin = "" if field.margin is None else f" ± {field.margin:.3f}"
            row.extend([f"{field.simulated:.3f}{margin}", f"{field.exact:.3f}"])
    note = "Percent of visits, ± the 95% interval. Exact is the long run; short games differ, since all start on Go."
    return Section(title, columns, rows, [note])


def monopoly(
    scenario: Annotated[list[Scenario] | None, typer.Option(help="cards by default. Repeat it to compare.")] = None,
    jail: Annotated[bool | None, typer.Option(help="Go to Jail sends the token to jail.")] = None,
    doubles: Annotated[bool | None, typer.Option(help="So does a third double in a turn.")] = None,
    cards: Annotated[bool | None, typer.Option(help="Chance and Community Chest move it.")] = None,
    shuffle: Annotated[Shuffle, typer.Option(help="How each game's piles start.")] = Shuffle.cut,
    players: Annotated[int, typer.Option(help="In each game; they share its piles.")] = 5,
    games: int = 1000,
    rounds: Annotated[int, typer.Option(help="Turns for each player.")] = 100,
    seed: int = 1,
    plot: options.Plot = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the table.")] = None,
    as_json: options.Json = False,
) -> None:
    """Simulate how often a Monopoly token rests on each field, beside the exact answer.

    A switch overrides the scenario. With no scenario, switches that are turned on are the only ones on.
    """
    check_chart_file(plot)
    play = partial(simulate_monopoly, jail=jail, doubles=doubles, cards=cards, shuffle=shuffle.value, seed=seed)
    studies = []
    for name in dict.fromkeys(scenario or [Scenario.dice if jail or doubles or cards else Scenario.cards]):
        with output.progress(name) as advance:
            studies.append(play(name, players=players, games=games, rounds=rounds, progress=advance))
    with csv_file(csv) as write_row:
        for study in studies:
            for field in study.fields:
                write_row({"scenario": study.name} | vars(field))
    sizes = {"players": players, "games": games, "rounds": rounds, "seed": seed, "shuffle": shuffle}
    title = (
        f"{', '.join(study.name for study in studies)}: {', '.join(f'{key} {value}' for key, value in sizes.items())}"
    )
    output.report(as_json, sizes | {"scenarios": studies}, _section(title, studies))
    if plot:
        save_chart(partial(draw_studies, studies), plot)
