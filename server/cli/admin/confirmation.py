"""Showing what a staff step would do, and asking before one that harms someone."""

import sys
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import typer

from agent_sdk.core.errors import ArenaError, ServerError
from server.cli.terminal import output
from server.cli.terminal.remote import ApiClient
from server.wire.people import Me
from server.wire.reply import Reply
from server.wire.steps import Preview

R = TypeVar("R", bound=Reply)

Yes = Annotated[bool, typer.Option("--yes", help="Don't ask.")]


def _tell(preview: Preview) -> None:
    for section in preview.sections():
        lines = [f"{section.title}:", *(f"  - {note}" for note in section.notes)] if section.title else section.notes
        if section.notes:
            output.notice("\n".join(lines))


def _ask(preview: Preview) -> None:
    output.notice(f"{preview.action}? Type yes.")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise ArenaError("nothing was done; --yes goes on without asking")


def send_step(
    api: ApiClient,
    method: str,
    path: str,
    *,
    yes: bool,
    asks: Callable[[Preview], bool] = lambda it: it.asks,
    **options: Any,
) -> Any:
    """Tell staff the step's preview, and then do just that. Returns the reply's JSON; the options are httpx's."""
    # A server older than 1.2.0 would act without a preview. Its reply to this can't be read, which stops the command.
    api.get(Me, "/me")
    query, confirmed = options.pop("params", {}), ""
    while True:
        try:
            return api.client.call(method, path, params=query | {"confirmed": confirmed}, **options)
        except ServerError as error:
            if error.code != "unconfirmed":
                raise
            document = error.details["preview"]
        preview = api.read(Preview, document)
        if confirmed:
            output.notice("The course has changed meanwhile. Now the step would do this:")
        _tell(preview)
        if asks(preview) and not yes:
            _ask(preview)
        confirmed = document["digest"]


def carry_out(api: ApiClient, model: type[R], method: str, path: str, *, yes: bool, **options: Any) -> R:
    return api.read(model, send_step(api, method, path, yes=yes, **options))
