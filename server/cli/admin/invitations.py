"""`arena admin invite` and `arena admin token reissue`."""

from typing import Annotated

import typer

from agent_sdk.core.documents.sheets import to_csv
from agent_sdk.core.errors import ArenaError
from agent_sdk.core.text import count
from server.cli.terminal import options, output, remote
from server.wire.invitations import Invited, Reissued
from server.wire.people import TOKEN_COLUMNS

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only list the students.")]

_BATCH = 5  # so that a slow relay doesn't outlast a request


def invite(
    logins: Annotated[list[str] | None, typer.Argument(metavar="[LOGIN]...", help="Only these students.")] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Also those who have got in, or have a link.")] = False,
    dry_run: DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Mail a link that gives a token, once, to each student who hasn't got in yet."""
    with remote.connect(staff=True) as course:
        wanted = {"logins": logins or [], "everyone": everyone, "dry_run": True}
        plan = course.call(Invited, "POST", "/invitations", json=wanted)
        sent, unsent = list(plan.invited) if dry_run else [], list(plan.unsent)
        for start in range(0, 0 if dry_run else len(plan.invited), _BATCH):
            try:
                done = course.call(
                    Invited, "POST", "/invitations", json={"logins": plan.invited[start : start + _BATCH]}
                )
            except ArenaError:
                if sent:
                    output.notice(f"Invited before it stopped: {', '.join(sent)}.")
                raise
            sent += done.invited
            unsent += done.unsent
    lines = [f"{'Would invite' if dry_run else 'Invited'} {count(len(sent), 'student')}: {', '.join(sent) or 'none'}."]
    lines += [f"Not {each.login}: {each.reason}." for each in unsent]
    if not sent and not unsent:
        lines.append("Every student has got in or has a link. Name some, or give --all, to mail them anyway.")
    output.report(as_json, Invited(invited=sent, unsent=unsent), *lines)
    if unsent and not dry_run:
        raise typer.Exit(1)


def reissue(dry_run: DryRun = False, as_json: options.Json = False) -> None:
    """Replace every student's token that was never used, and print the new ones as CSV for a mail merge."""
    with remote.connect(staff=True) as course:
        people = course.call_list(Reissued, "POST", "/unused-tokens", params={"dry_run": dry_run})
    rows = [each.document() for each in people]
    output.report_csv(as_json, {"entrants": rows}, to_csv(TOKEN_COLUMNS, rows))
    output.notice(f"{'Would reissue' if dry_run else 'Reissued'} {count(len(rows), 'unused token')}.")
