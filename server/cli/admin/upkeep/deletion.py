"""`arena admin entrant erase` and `arena admin competition delete`."""

from typing import Annotated

import typer

from agent_sdk.client.http import competition_path, segment
from server.cli.admin.confirmation import Yes, carry_out
from server.cli.admin.upkeep.jobs import wait_for
from server.cli.terminal import options, output, remote
from server.wire.upkeep import Removal


def _remove(path: str, yes: bool, done: str, as_json: bool) -> None:
    with remote.connect(staff=True) as api:
        removal = wait_for(api, carry_out(api, Removal, "DELETE", path, yes=yes, timeout=None))
    output.report(as_json, removal.model_dump(exclude={"job"}), "\n  - ".join([f"{done} These stay:", *removal.stays]))


def erase(
    login: Annotated[str, typer.Argument(metavar="LOGIN")], yes: Yes = False, as_json: options.Json = False
) -> None:
    """Remove a student's name, login, code and output for good. Their scores stay as anonymous rows."""
    _remove(f"/people/{segment(login)}", yes, f"{login} is erased.", as_json)


def delete(name: options.NameArgument, yes: Yes = False, as_json: options.Json = False) -> None:
    """Remove a competition for good, with its runs and submissions, and free its name."""
    _remove(competition_path(name), yes, f"{name} is deleted.", as_json)
