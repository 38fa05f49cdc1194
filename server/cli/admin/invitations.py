"""`arena admin invite`, `arena admin mail` and `arena admin token reissue`."""

import time
from collections.abc import Callable
from typing import Annotated

import typer

from agent_sdk.core.documents.sheets import to_csv
from agent_sdk.core.text import count
from server.cli.admin.token_file import TokenFile, token_report
from server.cli.terminal import options, output, remote
from server.wire.auth import Invited, Letters, Reissued
from server.wire.people import TOKEN_COLUMNS

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only list the students.")]

_PATIENCE_SECONDS = 150.0  # longer than the server waits for one answer


def _follow(look: Callable[[], Letters], queued: Invited) -> Invited:
    """Wait for as long as the letters keep going out."""
    before, end = 0, 0.0
    while left := (letters := look()).still_to_go(queued.invited):
        if left != before:
            output.notice(f"{count(left, 'link')} to go. The server carries on if you stop this command.")
            before, end = left, time.monotonic() + _PATIENCE_SECONDS
        elif time.monotonic() > end:
            break
        time.sleep(2)
    return letters.outcome(queued)


def invite(
    logins: Annotated[list[str] | None, typer.Argument(metavar="[LOGIN]...", help="Only these students.")] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Also those who have got in, or have a link.")] = False,
    dry_run: DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Mail a link that gives a token, once, to each student who hasn't got in yet."""
    with remote.connect(staff=True) as api:
        wanted = {"logins": logins or [], "everyone": everyone, "dry_run": True}
        done = plan = api.call(Invited, "POST", "/invitations", json=wanted)
        if plan.invited and not dry_run:
            api.call(Invited, "POST", "/invitations", json={"logins": plan.invited})
            done = _follow(lambda: api.call(Letters, "GET", "/invitations"), plan)
    sent, unsent = done.invited, done.unsent
    lines = [f"{'Would invite' if dry_run else 'Invited'} {count(len(sent), 'student')}: {', '.join(sent) or 'none'}."]
    lines += [f"Not {each.login}: {each.reason}." for each in unsent]
    if not sent and not unsent:
        lines.append("Every student has got in or has a link. Name some, or give --all, to mail them anyway.")
    output.report(as_json, done, *lines)
    if unsent and not dry_run:
        raise typer.Exit(1)


def mail(as_json: options.Json = False) -> None:
    """Show the mail that is still waiting, or that didn't go, and why."""
    with remote.connect(staff=True) as api:
        queue = api.call(Letters, "GET", "/invitations")
    lines = [f"{each.login}: {each.status}" + (f" ({each.reason})" if each.reason else "") for each in queue.unsent()]
    output.report(as_json, queue, *(lines or ["No mail is left to send."]))


def reissue(dry_run: DryRun = False, token_file: TokenFile = None, as_json: options.Json = False) -> None:
    """Replace every student's token that was never used, and print the new ones as CSV for a mail merge."""
    with remote.connect(staff=True) as api, token_report(None if dry_run else token_file, as_json) as report:
        people = api.call_list(Reissued, "POST", "/unused-tokens", params={"dry_run": dry_run})
        rows = [each.document() for each in people]
        report({"entrants": rows}, to_csv(TOKEN_COLUMNS, rows))
    output.notice(f"{'Would reissue' if dry_run else 'Reissued'} {count(len(rows), 'unused token')}.")
