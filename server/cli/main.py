"""The `arena` command's start, and its exit codes."""

import signal
import sys

from server.cli.hash_seed import plays_an_agent, use_servers_hash_seed


def main() -> None:
    if plays_an_agent(sys.argv[1:]):
        use_servers_hash_seed()
    from server.cli.tree import app  # only now, or a restart would import it twice

    # As an interrupt, so that `finally` blocks clean up and no agent can take it for its own sys.exit.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except SystemExit as leaving:
        # Typer has refused the command line and said why on stderr; a program that asked for JSON is owed it too.
        if "--json" in sys.argv and (explain := getattr(leaving.__context__, "format_message", None)):
            from server.cli.terminal.output import print_error

            print_error("usage", explain())
        raise
    except Exception as error:
        from server.cli.terminal.output import fail

        sys.exit(fail(error, as_json="--json" in sys.argv))
