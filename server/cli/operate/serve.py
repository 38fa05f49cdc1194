"""`arena serve`."""

from typing import Annotated

import typer

from agent_sdk.games.registry import loading_problems
from server.app import Server, listen
from server.arena import Arena
from server.cli.terminal import options, output
from server.config import Config
from server.course.auth.tokens import first_admin_token
from server.logs import start_logging


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    data: options.Data = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Local worker processes; one a core by default.")] = None,
    unsafe_no_sandbox: options.Unsafe = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A cluster to use, not local workers.")
    ] = None,
    tls: options.Tls = None,
) -> None:
    """Run the server, its schedule and its local workers."""
    config = Config.read(
        data=data, workers=workers, unsafe_no_sandbox=unsafe_no_sandbox or None, scheduler=scheduler, tls=tls
    )
    start_logging()
    server = Server(Arena(config), listen(host, port))
    if config.admin_token is None:
        with server.arena.database.starting(), server.arena.database.write() as session:
            token = first_admin_token(session)
        if token:
            output.say(f"The staff token, shown only this once: {token}")
    elif len(config.admin_token.get_secret_value()) < 20:
        output.say("Warning: ARENA_ADMIN_TOKEN is short enough to guess. Use 20 random characters or more.")
    for problem in loading_problems():
        output.say(f"Warning: a game is left out. {problem}")
    if config.unsafe_no_sandbox:
        output.say("Warning: uploaded code runs without the sandbox, and can read and change all that this user can.")
    output.say(f"Serving on {server.url}")
    server.serve_forever()
