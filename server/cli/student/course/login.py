"""`arena login`."""

import os
import sys
from typing import Annotated

import typer

from server.cli.terminal import options, output, remote
from server.cli.terminal.remote import Course
from server.wire.invitations import LinkAsked
from server.wire.people import ROLE_NAMES, Me


def login(
    url: Annotated[str, typer.Argument(metavar="URL", help="The course's server.")],
    token: Annotated[str | None, typer.Option(help="Else ARENA_TOKEN, else it is asked for.")] = None,
    mail: Annotated[
        str | None, typer.Option(metavar="LOGIN", help="No token? Have a link mailed to this login or email.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check a token and remember it, with the server's address."""
    if mail is not None:
        with Course(url, None) as course:
            asked = course.call(LinkAsked, "POST", "/link-requests", json={"login": mail})
        output.report(as_json, asked, asked.message, f"When you have your token, run `arena login {course.url}`.")
        return
    token = token or os.environ.get("ARENA_TOKEN")
    if not token:
        token = typer.prompt("Token", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline()
    with Course(url, token) as course:
        me = course.get(Me, "/me")
        path = remote.save_login(course.url, str(token).strip())
    who = f"{me.login} ({ROLE_NAMES[me.role]})" if me.role else me.login
    output.report(as_json, me.document() | {"url": course.url}, f"Logged in to {course.url} as {who}. Saved in {path}.")
