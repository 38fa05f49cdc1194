"""`arena login`."""

import os
import socket
import sys
import time
from typing import Annotated

import typer

from agent_sdk.core.errors import ArenaError, ServerError, UsageError
from server.cli.terminal import options, output, remote
from server.cli.terminal.remote import ApiClient
from server.wire.auth import LinkAsked, LoginCode
from server.wire.people import ROLE_NAMES, Me

_ASK_EVERY = 2.0


def _token_from_stdin() -> str:
    if sys.stdin.isatty():
        token = str(typer.prompt("Token", hide_input=True, err=True))
    else:  # a person may be typing into the pipe, as in Git Bash
        output.notice("Reading the token from standard input. If this waits, paste it and press Enter; it may show.")
        token = sys.stdin.readline()
    if not token.strip():
        raise UsageError("no token was given; to sign in with a code instead, leave out `--token -`")
    return token.strip()


def _given_token(option: str | None) -> str:
    return _token_from_stdin() if option == "-" else (option or os.environ.get("ARENA_TOKEN", "")).strip()


def _token_by_code(url: str) -> str:
    """Nothing opens a browser here, since this computer may have none."""
    with ApiClient(url, None) as api:
        asked = api.call(LoginCode, "POST", "/login-codes", json={"name": socket.gethostname()})
    output.notice(f"In a browser on any device, open {api.url}/computers and enter this code: {asked.code}")
    output.notice(f"Waiting for up to {asked.seconds // 60} minutes. To paste a token instead, pass `--token -`.")
    end = time.monotonic() + asked.seconds
    with ApiClient(url, asked.token) as api:
        while time.monotonic() < end:
            time.sleep(_ASK_EVERY)
            try:
                api.get(Me, "/me")
            except ServerError as error:  # anything else is a wait, or a server that is restarting
                if error.code == "unauthenticated":
                    break
            else:
                return asked.token
    raise ArenaError(f"the code wasn't confirmed in time; run `arena login {api.url}` again")


def login(
    url: Annotated[str, typer.Argument(metavar="URL", help="The course's server.")],
    token: Annotated[
        str | None, typer.Option(help="In place of a code, as is ARENA_TOKEN. `-` reads it from stdin.")
    ] = None,
    mail: Annotated[
        str | None, typer.Option(metavar="LOGIN", help="Can't sign in? Have a link mailed to this login or email.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Sign this computer in, with a code that you confirm in a browser."""
    if mail is not None:
        with ApiClient(url, None) as api:
            asked = api.call(LinkAsked, "POST", "/link-requests", json={"login": mail})
        output.report(as_json, asked, asked.message, f"When you have signed in, run `arena login {api.url}`.")
        return
    token = _given_token(token) or _token_by_code(url)
    with ApiClient(url, token) as api:
        me = api.get(Me, "/me")
        path = remote.save_login(api.url, token)
    who = f"{me.login} ({ROLE_NAMES[me.role]})" if me.role else me.login
    output.report(as_json, me.document() | {"url": api.url}, f"Logged in to {api.url} as {who}. Saved in {path}.")
