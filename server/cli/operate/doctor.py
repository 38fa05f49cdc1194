"""`arena doctor`."""

import typer

from agent_sdk.core.documents.story import Section
from server.cli.terminal import options, output
from server.config import Config
from server.upkeep.doctor import check_up


def doctor(data: options.Data = None, as_json: options.Json = False) -> None:
    """Check the database, the schedule and each guard of the sandbox. Run it where the server runs, as its user."""
    checks = list(check_up(Config.read(data=data)))
    rows = [
        ["warning" if check.warning else "ok" if check.ok else "FAILED", check.name, check.detail] for check in checks
    ]
    healthy = all(check.ok for check in checks)
    output.report(as_json, {"ok": healthy, "checks": checks}, Section("", ["", "Check", ""], rows))
    raise typer.Exit(0 if healthy else 1)
