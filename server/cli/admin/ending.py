"""`arena admin entrant erase` and `arena admin competition delete`."""

import sys
from typing import Annotated

import typer

from agent_sdk.client.http import competition_path, segment
from agent_sdk.core.errors import ArenaError
from server.cli.terminal import options, output, remote
from server.wire.upkeep import Removal

Yes = Annotated[bool, typer.Option("--yes", help="Don't ask.")]


def _remove(path: str, yes: bool, done: str, as_json: bool) -> None:
    with remote.connect(staff=True) as course:
        removal = course.call(Removal, "DELETE", path, params={"dry_run": True})
        tell = output.notice if as_json else output.say
        tell("\n  - ".join(["This removes for good:", *removal.goes]))
        tell("\n  - ".join(["These stay:", *removal.stays]))
        if not yes:
            output.notice("Go on? Type yes.")
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise ArenaError("nothing was removed; --yes goes on without asking")
        removal = course.call(Removal, "DELETE", path, timeout=None)
    output.report(as_json, removal, done)


def erase(
    login: Annotated[str, typer.Argument(metavar="LOGIN")], yes: Yes = False, as_json: options.Json = False
) -> None:
    """Remove a student's name, login, code and output for good. Their scores stay as anonymous rows."""
    _remove(f"/people/{segment(login)}", yes, f"{login} is erased.", as_json)


def delete(name: options.NameArgument, yes: Yes = False, as_json: options.Json = False) -> None:
    """Remove a competition for good, with its runs and submissions, and free its name."""
    _remove(competition_path(name), yes, f"{name} is deleted.", as_json)
