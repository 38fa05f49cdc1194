"""`arena admin baseline`."""

import time
from typing import Annotated

import typer

from agent_sdk.client.http import competition_path, segment
from agent_sdk.core.documents.story import Cell, Section
from server.cli.admin.confirmation import Yes, carry_out
from server.cli.terminal import course_game, options, output, remote
from server.cli.terminal.faults import explanation, fault_text
from server.cli.terminal.lineup import NamedAgent, load_game_code
from server.sandbox.archive import pack
from server.wire.competitions import CompetitionInfo
from server.wire.submissions import BaselineInfo

app = typer.Typer(help="Staff's own secret agents, which play in every run.", no_args_is_help=True)


def _path(name: str) -> str:
    return f"{competition_path(name)}/baselines"


@app.command()
def add(
    name: options.NameArgument,
    agent: options.AgentArgument,
    called: Annotated[str | None, typer.Option("--name", help="What to call it, in place of its own name.")] = None,
    game: options.GameCode = None,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Enter an agent of your own. It asks before it replaces a baseline with the same name."""
    load_game_code(game)
    with remote.connect(staff=True) as api:
        competition = api.get(CompetitionInfo, competition_path(name))
        course_game.check_game(competition)
        files, main = NamedAgent.find(agent).bundle(competition.game)
        query = {"main": main} | ({"called": called} if called else {})
        headers = {"Content-Type": "application/zip"}
        added = carry_out(
            api, BaselineInfo, "POST", _path(name), yes=yes, params=query, content=pack(files), headers=headers
        )
        while added.verdict == "pending" and not added.output:
            time.sleep(1)
            listed = {each.id: each for each in api.get_list(BaselineInfo, _path(name))}
            if added.id not in listed:
                break
            added = listed[added.id]
    told = {
        "accepted": f"The baseline {added.name} plays in {name} from the next run on.",
        "pending": f"The baseline is stored, and waits for its trial; see `arena admin baseline list {name}`.",
        "rejected": "The baseline is rejected. Those that were playing still do.",
    }[added.verdict]
    output.report(as_json, added, told, *explanation(added.fault, "" if added.playing else added.output))
    raise typer.Exit(0 if added.verdict == "accepted" else 1)


@app.command("list")
def list_baselines(name: options.NameArgument, as_json: options.Json = False) -> None:
    """Show a competition's baselines."""
    with remote.connect(staff=True) as api:
        found = api.get_list(BaselineInfo, _path(name))
    rows: list[list[Cell]] = [
        [each.name, each.id, "playing" if each.playing else each.verdict, fault_text(each.fault)] for each in found
    ]
    notes = [] if rows else [f"None. Add one with `arena admin baseline add {name} AGENT`."]
    section = Section(f"Baselines of {name}", ["Baseline", "Id", "Verdict", ""], rows, notes)
    output.report(as_json, {"baselines": [each.document() for each in found]}, section)


@app.command()
def remove(
    name: options.NameArgument,
    baseline: Annotated[str, typer.Argument(metavar="BASELINE", help="Its name or its id.")],
    as_json: options.Json = False,
) -> None:
    """Take a baseline out of future runs. The runs that it played in stay as they are."""
    with remote.connect(staff=True) as api:
        removed = carry_out(api, BaselineInfo, "DELETE", f"{_path(name)}/{segment(baseline)}", yes=False)
    output.report(as_json, removed, f"The baseline {removed.name or removed.id} plays in no new run of {name}.")
