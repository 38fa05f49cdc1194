"""`arena status`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.documents.story import ScoreSection, Section, format_cell, format_signed
from agent_sdk.core.figures.intervals import TOO_FEW
from agent_sdk.core.text import count
from agent_sdk.tournament.standings import Standing
from server.cli.terminal import options, output, remote
from server.cli.terminal.faults import explanation, fault_text
from server.wire.submissions import GameFeedback, Status


def _rank(row: Standing, entrants: int) -> str:
    why = f": {TOO_FEW}" if row.margin is None else ""
    return f"rank {row.rank} of {entrants} (range {row.ranks}{why})"


def _parts(status: Status) -> Iterator[Section | str]:
    competition, standing, run = status.competition, status.standing, status.run
    times = {
        "Next run": competition.next_run,
        "Deadline": competition.deadline,
        "Extended for you to": status.extension,
        "Late uploads until": competition.late_until,
        "Final": None if isinstance(competition.final_at, str) else competition.final_at,
    }
    dates = "".join(
        f" {label}: {output.when(moment, competition.timezone)}." for label, moment in times.items() if moment
    )
    yield f"{competition.name} ({competition.game.id}, {competition.entry}).{dates}"
    yield f"Settings: {output.settings_line(competition.game.settings)}"
    yield f"Limits: {output.settings_line(competition.limits.of_entry(competition.entry))}"
    yield f"To play by them here, add --competition {competition.name} to test, simulate, compare or sweep.\n"
    if competition.why_no_runs:
        yield competition.why_no_runs
    if not status.in_play:
        yield "No run takes this entrant, since its members are withdrawn or have left it."
    if status.late_warning:
        yield f"{status.late_warning}\n"
    if overall := status.overall:
        yield (
            f"Overall, from {overall.source} of today's agents: "
            f"{_rank(overall, status.overall_entrants)}, lead {format_signed(overall.lead, status.decimals)}, "
            f"{count(overall.games, 'game')}."
        )
        if overall.extra_games:
            yield f"{overall.extra_games:,} of those are from extra deals, which count in no run or grade."
    if standing and run:
        played = f", version {status.version_played}" if status.version_played else ""
        yield (
            f"Run {run.id}{played}: {_rank(standing, status.entrants)}, "
            f"mean {format_cell(standing.mean, status.decimals)}, "
            f"{count(standing.games, 'game')}, {count(standing.faults, 'fault')}.\n"
        )
        if status.usage:
            yield f"{status.usage.sentence(competition.limits)}\n"
    else:
        yield f"You were not in run {run.id}, the latest.\n" if run else "There has been no run yet.\n"
    if status.baselines:
        against = [[each.baseline, each.difference, each.margin, each.verdict] for each in status.baselines]
        where = "the overall table" if status.baselines_from == "overall" else "that run"
        note = f"Difference is your mean less the baseline's in {where}, give or take the margin (95%)."
        columns = ["Baseline", "Difference", "Margin", "Your agent"]
        yield ScoreSection("Baselines", columns, against, [note], status.decimals)
    if shown := status.grade or status.forecast:
        yield shown.section()
    if competition.entry == "upload":
        rows = [
            [
                each.version,
                each.name,
                output.when(each.submitted_at, competition.timezone),
                "playing" if each.playing else each.verdict,
                fault_text(each.fault) or ", ".join(each.remarks()),
            ]
            for each in status.versions
        ]
        notes = [] if rows else ["None yet. Send one with `arena submit AGENT`."]
        yield Section("Versions", ["Version", "Agent", "Submitted", "Verdict", ""], rows, notes)
    distinct: dict[str, GameFeedback] = {}
    for item in status.feedback:
        distinct.setdefault(fault_text(item.fault), item)
    for item in distinct.values():
        hint = [f"To debug it: arena replay {item.game} --agent YOUR_AGENT --pdb"] if item.fault else []
        yield Section(f"Game {item.game}", notes=[*explanation(item.fault, item.output), *hint])


def status(
    competition: options.Competition = None,
    login: Annotated[str | None, typer.Option("--login", help="For staff: whose status to show.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show your versions, your rank, your grade, and your latest faults and output."""
    with remote.connect(staff=login is not None) as api:
        name = remote.choose_competition(api, competition).name
        found = api.get(Status, f"{competition_path(name)}/status", login=login)
    output.report(as_json, found, *_parts(found))
