"""`arena submit`, `arena revert` and `arena status`."""

from typing import Annotated

import typer

from server.cli.terminal import options


def submit(
    agent: options.AgentArgument, competition: options.Competition = None, as_json: options.Json = False
) -> None:
    """Upload an agent: one file, or a folder with its helper modules and data."""
    from server.cli.student.course import status as uploads
    from server.cli.terminal import output, remote

    with remote.connect() as client:
        chosen = remote.choose_competition(client, competition, "upload")
        submission = uploads.upload(client, chosen, agent)
    output.report(as_json, submission, *uploads.verdict_lines(submission, chosen))
    raise typer.Exit(0 if submission["verdict"] == "accepted" else 1)


def revert(
    version: Annotated[int, typer.Argument(min=1, help="An accepted version; `arena status` lists them.")],
    competition: options.Competition = None,
    as_json: options.Json = False,
) -> None:
    """Go back to an earlier version. It plays until you submit a newer one."""
    from agent_sdk.client.http import competition_path
    from server.cli.terminal import output, remote

    with remote.connect() as client:
        name = remote.choose_competition(client, competition, "upload")["name"]
        chosen = client.post(f"{competition_path(name)}/submissions/{version}/revert")
    output.report(as_json, chosen, f"Version {version} ({chosen['name']}) plays in {name} from the next run on.")


def status(
    competition: options.Competition = None,
    login: Annotated[str | None, typer.Option("--login", help="For staff: whose status to show.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show your versions, your rank, and your latest faults and output."""
    from agent_sdk.client.http import competition_path
    from server.cli.student.course import status as uploads
    from server.cli.terminal import output, remote

    with remote.connect(staff=login is not None) as client:
        name = remote.choose_competition(client, competition)["name"]
        found = client.get(f"{competition_path(name)}/status", login=login)
    output.report(as_json, found, *uploads.status_parts(found))
