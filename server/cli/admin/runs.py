"""`arena admin`: runs."""

from typing import Annotated, Any

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.story import Section
from server.cli.admin.sizes import Minutes, Opponents, size_from
from server.cli.terminal import options, output, remote
from server.wire.competitions import CompetitionInfo
from server.wire.runs import Estimate, Leaderboard, RunInfo

Seed = Annotated[int | None, typer.Option(help="It is mixed with the competition's secret key.")]
Without = Annotated[list[str] | None, typer.Option(metavar="LOGIN", help="Leave an entrant out. Repeat for more.")]
WhichRun = Annotated[int | None, typer.Option("--run", metavar="ID", help="A finished run, in place of the latest.")]


def _start(name: str, request: dict[str, Any], wait: bool, as_json: bool) -> None:
    with remote.connect(staff=True) as course:
        if request.get("final"):
            if not (request.get("games") or request.get("minutes")):
                usual = course.get(CompetitionInfo, competition_path(name))
                request |= {"games": usual.final_games} if "minutes" in request else usual.final_size()
            estimate = course.call(Estimate, "POST", f"{competition_path(name)}/estimate", json=request)
            (output.notice if as_json else output.say)(estimate.sentence("A final"))
        started = course.call(RunInfo, "POST", f"{competition_path(name)}/runs", json=request)
        if not wait:
            output.report(as_json, started, f"Run {started.id} of {name} is queued.")
            return
        ended = remote.await_run(course, started.id)
        leading = course.get(Leaderboard, f"{competition_path(name)}/leaderboard").run
    title = f"{name}: run {ended.id}" + (", frozen" if ended.frozen else "")
    output.report(as_json, ended, output.standings_section(title, ended.standings))
    if ended.minutes:
        output.notice(
            f"In {ended.minutes:g} minutes it played {ended.played:,} games, the same as --games {ended.games}."
        )
    if all(row.bot for row in ended.standings):
        output.notice(f"Only house bots played. `arena admin failing {name}` lists who hasn't entered.")
    if leading and leading.frozen:
        output.notice(f"The leaderboard and the export stay at run {leading.id} until `arena admin unfreeze {name}`.")


def run(
    name: options.NameArgument,
    seed: Seed = None,
    games: options.Games = None,
    minutes: Minutes = None,
    opponents: Opponents = None,
    without: Without = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the run and show its standings.")] = False,
    as_json: options.Json = False,
) -> None:
    """Start a run now."""
    _start(name, {"seed": seed, **size_from(games, minutes, opponents), "without": without or []}, wait, as_json)


def final(
    name: options.NameArgument,
    seed: Seed = None,
    games: options.Games = None,
    minutes: Minutes = None,
    opponents: Opponents = None,
    without: Without = None,
    wait: Annotated[bool, typer.Option(help="The run goes on either way.")] = True,
    as_json: options.Json = False,
) -> None:
    """Play a final, by default with ten times the usual games or minutes, and freeze the leaderboard at it."""
    _start(
        name,
        {"seed": seed, **size_from(games, minutes, opponents), "without": without or [], "final": True},
        wait,
        as_json,
    )


def cancel(name: options.NameArgument, as_json: options.Json = False) -> None:
    """Stop the run that is going on. The leaderboard stays as it is."""
    with remote.connect(staff=True) as course:
        cancelled = course.call_list(RunInfo, "POST", f"{competition_path(name)}/cancel")
    document = {"runs": [each.document() for each in cancelled]}
    output.report(as_json, document, *(f"Run {each.id} is cancelled." for each in cancelled))


def freeze(name: options.NameArgument, run: WhichRun = None, as_json: options.Json = False) -> None:
    """Hold the leaderboard and the export at a run. Slots are skipped meanwhile."""
    with remote.connect(staff=True) as course:
        which = {} if run is None else {"run": run}
        frozen = course.call(RunInfo, "POST", f"{competition_path(name)}/freeze", params=which)
    output.report(as_json, frozen, f"{name} is frozen at run {frozen.id}.")


def unfreeze(name: options.NameArgument, as_json: options.Json = False) -> None:
    """Let the leaderboard follow the latest run again."""
    with remote.connect(staff=True) as course:
        course.client.call("DELETE", f"{competition_path(name)}/freeze")
    output.report(as_json, {"competition": name, "frozen": False}, f"{name} follows its latest run again.")


def runs(
    name: options.NameArgument,
    limit: Annotated[int, typer.Option(min=1, max=500, help="How many, newest first.")] = 24,
    as_json: options.Json = False,
) -> None:
    """List a competition's runs, with the slots that were missed or skipped."""
    with remote.connect(staff=True) as course:
        found = course.get_list(RunInfo, f"{competition_path(name)}/runs", limit=limit)
    rows = [
        [
            str(each.id),
            output.when(each.slot or each.started_at),
            each.status + (", final" if each.final else "") + (", frozen" if each.frozen else ""),
            f"{each.played} / {each.total}",
            each.note or "",
        ]
        for each in found
    ]
    section = Section("", ["Run", "When", "Status", "Games", "Note"], rows, [] if rows else [f"{name} has no run yet."])
    output.report(as_json, {"runs": [each.document() for each in found]}, section)
