"""`arena admin`: failing agents and the log."""

from collections.abc import Iterator

from agent_sdk.client.http import competition_path
from agent_sdk.core.documents.story import Cell, Section
from server.cli.admin.runs import WhichRun
from server.cli.terminal import options, output, remote
from server.cli.terminal.faults import fault_text
from server.wire.grades import FailingAgent, FailureReport
from server.wire.upkeep import LoggedAction

_SPENDERS_SHOWN = 10


def failing(name: options.NameArgument, run: WhichRun = None, as_json: options.Json = False) -> None:
    """List failing agents with their causes, those with outlying losses, the slowest, and who hasn't entered."""
    with remote.connect(staff=True) as api:
        found = api.get(FailureReport, f"{competition_path(name)}/failing", run=run)

    def section(title: str, agents: list[FailingAgent]) -> Section:
        rows: list[list[Cell]] = [
            [
                ", ".join(each.logins),
                each.agent,
                each.version,
                each.mean,
                each.faults,
                fault_text(each.example.fault if each.example else None) + ("; forfeited" if each.forfeited else ""),
            ]
            for each in agents
        ]
        return Section(title, ["Login", "Agent", "Version", "Mean", "Faults", "Cause"], rows, [] if rows else ["None."])

    where = f" in run {found.run}" if found.run else ""
    missing = Section("Not entered", notes=[", ".join(found.missing) or "None."])
    parts = [section(f"Failing{where}", found.failing), section("Outlying losses", found.outliers)]
    overrun = [found.overrun.sentence()] if found.overrun else []
    output.report(as_json, found, *overrun, *parts, *_time_and_memory(found), missing)


def _time_and_memory(found: FailureReport) -> Iterator[Section]:
    largest = sorted(found.usage, key=lambda each: -(each.most_memory_mb or 0))[:_SPENDERS_SHOWN]
    shown = [each for at, each in enumerate(found.usage) if at < _SPENDERS_SHOWN or each in largest]
    rows: list[list[Cell]] = [
        [
            ", ".join(each.logins),
            each.agent,
            each.seconds,
            each.most_seconds,
            each.most_cpu_seconds,
            each.most_memory_mb,
        ]
        for each in shown
    ]
    if rows:
        notes = ["The last three are the most in one game."]
        if shown != found.usage:
            notes.append("--json lists everyone.")
        yield Section("Slowest and largest", ["Login", "Agent", "Seconds", "Own time", "CPU", "MB"], rows, notes)


def log(limit: options.HowMany = 50, as_json: options.Json = False) -> None:
    """Show what staff have done."""
    with remote.connect(staff=True) as api:
        actions = api.get_list(LoggedAction, "/log", limit=limit)
    rows = [[output.when(each.at, None), each.login, each.action] for each in actions]
    output.report(
        as_json, {"actions": [each.document() for each in actions]}, Section("", ["When", "Who", "What"], rows)
    )
