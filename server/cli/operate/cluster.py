"""`arena worker` and `arena cluster`."""

from pathlib import Path
from typing import Annotated

import typer

from agent_sdk.core.errors import ArenaError
from agent_sdk.games.registry import loading_problems
from server.cli.terminal import options, output
from server.logs import start_logging
from server.play.pools.cluster.security import DEFAULT_PORT, Endpoint, require_extra
from server.sandbox.probe import child_problem
from server.sandbox.support import SandboxOptions, sandbox_problem, usable_cores

app = typer.Typer(help="Set up several machines to play a server's games.", no_args_is_help=True)


def worker(
    scheduler: Annotated[
        str, typer.Argument(metavar="ADDRESS", envvar="ARENA_SCHEDULER", help="The cluster's scheduler.")
    ],
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, envvar="ARENA_WORKERS", help="One a core by default.")
    ] = None,
    tls: options.Tls = None,
    unsafe_no_sandbox: options.Unsafe = False,
) -> None:
    """Join this machine to a cluster, and play its games until Ctrl-C."""
    endpoint = Endpoint.read(scheduler, "worker", tls)
    if not unsafe_no_sandbox and (problem := sandbox_problem(*filter(None, [tls])) or child_problem(SandboxOptions())):
        raise ArenaError(f"uploaded code can't be confined here: {problem}")
    from server.play.pools.cluster.nodes import run_workers  # Dask is an extra, which Endpoint has checked for

    for problem in loading_problems():
        output.say(f"Warning: a game is left out. {problem}")
    start_logging()
    run_workers(endpoint, workers or usable_cores(), unsafe=unsafe_no_sandbox)


@app.command()
def scheduler(
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs --tls.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = DEFAULT_PORT,
    tls: options.Tls = None,
) -> None:
    """Run the scheduler, which hands the server's games to workers."""
    endpoint = Endpoint.read(f"[{host}]:{port}" if ":" in host else f"{host}:{port}", "scheduler", tls)
    from server.play.pools.cluster.nodes import run_scheduler

    start_logging()
    run_scheduler(endpoint, lambda address: output.say(f"Scheduling on {address}"))


@app.command()
def certificates(folder: Annotated[Path, typer.Argument(metavar="DIR")], as_json: options.Json = False) -> None:
    """Make the certificates for a cluster's mutual TLS."""
    require_extra()
    from server.play.pools.cluster.certificates import make_certificates

    files = make_certificates(folder)
    said = f"Wrote {', '.join(map(str, files))}.\nEach machine needs ca.pem and its own role's file. Keep them private."
    output.report(as_json, {"files": files}, said)
