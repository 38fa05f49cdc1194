"""`arena admin`: people and their tokens."""

from typing import Annotated, Any

import typer

from server.cli import options

entrant = typer.Typer(help="Students and teams.", no_args_is_help=True)

Login = Annotated[str, typer.Argument(metavar="LOGIN")]


def _issue(path: str, body: dict[str, Any] | None, as_json: bool) -> None:
    from server.cli import output, remote

    with remote.connect(staff=True) as client:
        issued = client.post(path, body)
    output.report(as_json, issued, f"The token of {issued['login']}, shown only this once: {issued['token']}")


@entrant.command("add")
def add_entrant(
    login: Login,
    team: Annotated[str | None, typer.Option(help="People of one team share one entrant.")] = None,
    as_json: options.Json = False,
) -> None:
    """Add a student and make their token."""
    _issue("/people", {"login": login, "team": team}, as_json)


@entrant.command("list")
def list_people(as_json: options.Json = False) -> None:
    """List everyone, with the ids that the standings use."""
    from agent_sdk.core.story import Section
    from server.cli import output, remote

    with remote.connect(staff=True) as client:
        people = client.get("/people")
    rows = []
    for each in people:
        marks = {"staff": each["staff"], "withdrawn": each["withdrawn"], "no token": not each["has_token"]}
        state = ", ".join(mark for mark, holds in marks.items() if holds)
        rows.append([each["login"], each["real_name"], each["team"], each["id"], state])
    output.report(as_json, {"people": people}, Section("", ["Login", "Name", "Team", "Id", ""], rows))
