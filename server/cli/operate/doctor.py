"""`arena doctor`."""

import typer

from server.cli.terminal import options, output
from server.config import Config
from server.upkeep.doctor import check_up
from server.wire.upkeep import checks_section


def doctor(data: options.Data = None, as_json: options.Json = False) -> None:
    """Check the database, the schedule and each guard of the sandbox. Run it where the server runs, as its user."""
    checks = list(check_up(Config.read(data=data)))
    healthy = all(check.ok for check in checks)
    output.report(as_json, {"ok": healthy, "checks": checks}, checks_section("", checks))
    raise typer.Exit(0 if healthy else 1)
