"""`arena admin`: runs."""

from typing import Annotated, Any

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.core.errors import ArenaError
from server.cli.admin.confirmation import Yes, carry_out, send_step
from server.cli.admin.sizes import Minutes, Opponents, size_from
from server.cli.terminal import options, output, remote
from server.wire.competitions import CompetitionInfo
from server.wire.runs import Leaderboard, RunInfo, RunQueued, RunSetup

Seed = Annotated[int | None, typer.Option(help="It is mixed with the competition's secret key.")]
Without = Annotated[list[str] | None, typer.Option(metavar="LOGIN", help="Leave an entrant out. Repeat for more.")]
Wait = Annotated[bool, typer.Option("--wait", help="Wait for the run and show its standings.")]
WhichRun = Annotated[int | None, typer.Option("--run", metavar="ID", help="A finished run, in place of the latest.")]


def _start(name: str, request: dict[str, Any], yes: bool, wait: bool, as_json: bool) -> None:
    with remote.connect(staff=True) as api:
        started = carry_out(api, RunQueued, "POST", f"{competition_path(name)}/runs", yes=yes, json=request)
        _follow(api, started, wait, as_json)


def _follow(api: remote.ApiClient, started: RunQueued, wait: bool, as_json: bool) -> None:
    name = started.competition
    if not wait:
        output.report(as_json, started, f"Run {started.id} of {name} is queued.")
        return
    ended = remote.await_run(api, started.id)
    leading = api.get(Leaderboard, f"{competition_path(name)}/leaderboard").run
    title = ", ".join([f"{name}: run {ended.id}", *ended.marks])
    output.report(as_json, ended, output.standings_section(title, ended.standings))
    if ended.minutes:
        output.notice(
            f"In {ended.minutes:g} minutes it played {ended.played:,} games, the same as --games {ended.games}."
        )
    if all(row.bot for row in ended.standings):
        output.notice(f"Only house bots played. `arena admin failing {name}` lists who hasn't entered.")
    if ended.unranked:
        return
    if leading and leading.frozen:
        output.notice(f"The leaderboard stays at run {leading.id} until `arena admin unfreeze {name}`.")
    if ended.graded:
        output.notice(f"It is the graded run. See the draft grades: arena admin grades show {name}")
    elif leading and leading.id != ended.id:
        output.notice(f"To grade by this run: arena admin freeze {name} --run {ended.id}")


def run(
    name: options.NameArgument,
    seed: Seed = None,
    games: options.Games = None,
    minutes: Minutes = None,
    opponents: Opponents = None,
    without: Without = None,
    unranked: Annotated[bool, typer.Option("--unranked", help="Only staff see it, and it changes no table.")] = False,
    settings: options.Set = None,
    wait: Wait = False,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Start a run now. An unranked one can have settings of its own."""
    request = {"seed": seed, **size_from(games, minutes, opponents), "without": without or []}
    _start(name, request | {"unranked": unranked, "settings": options.settings_from(settings)}, yes, wait, as_json)


def final(
    name: options.NameArgument,
    seed: Seed = None,
    games: options.Games = None,
    minutes: Minutes = None,
    opponents: Opponents = None,
    without: Without = None,
    wait: Annotated[bool, typer.Option(help="The run goes on either way.")] = True,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Play a final, by default with ten times the usual games or minutes. It becomes the graded run."""
    request = {"seed": seed, **size_from(games, minutes, opponents), "without": without or []}
    _start(name, request | {"final": True}, yes, wait, as_json)


def rerun(
    run: Annotated[int, typer.Argument(metavar="RUN", min=1, help="A run's id; `arena admin runs NAME` lists them.")],
    wait: Wait = False,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Play a run's entrants, versions, seed and count again under today's settings, as a new run."""
    with remote.connect(staff=True) as api:
        _follow(api, carry_out(api, RunQueued, "POST", f"/runs/{run}/rerun", yes=yes), wait, as_json)


def cancel(
    name: options.NameArgument,
    run: Annotated[int | None, typer.Option(metavar="ID", help="Only this one.")] = None,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Stop the run that is going on, and any that waits. The leaderboard stays as it is."""
    with remote.connect(staff=True) as api:
        path, which = f"{competition_path(name)}/cancel", {} if run is None else {"run": run}
        cancelled = [api.read(RunInfo, each) for each in send_step(api, "POST", path, yes=yes, params=which)]
    told = [f"Run {each.id}{', the final,' if each.final else ''} is cancelled." for each in cancelled]
    output.report(as_json, {"runs": [each.document() for each in cancelled]}, *told or ["The final is cancelled."])


def freeze(name: options.NameArgument, run: WhichRun = None, yes: Yes = False, as_json: options.Json = False) -> None:
    """Hold the leaderboard at a run, and make it the graded run. Slots are skipped meanwhile."""
    with remote.connect(staff=True) as api:
        which = {} if run is None else {"run": run}
        frozen = carry_out(api, RunInfo, "POST", f"{competition_path(name)}/freeze", yes=yes, params=which)
    output.report(as_json, frozen, f"{name} is frozen at run {frozen.id}.")


def unfreeze(name: options.NameArgument, yes: Yes = False, as_json: options.Json = False) -> None:
    """Let the leaderboard follow the latest run again. The graded run stays."""
    with remote.connect(staff=True) as api:
        send_step(api, "DELETE", f"{competition_path(name)}/freeze", yes=yes)
    output.report(as_json, {"competition": name, "frozen": False}, f"{name} follows its latest run again.")


def _show_setup(setup: RunSetup, zone: str, as_json: bool) -> None:
    facts = {
        "game": setup.game.id,
        "seed": setup.seed,
        "started": output.when(setup.started_at, zone),
        "rerun of": setup.rerun_of,
        "games": setup.games or None,
        "minutes": setup.minutes,
        "opponents": setup.opponents,
        "dealing": setup.dealing,
        "rules version": setup.rules_version,
    }
    about = [f"{key}: {value}" for key, value in facts.items() if value is not None]
    field: list[list[Cell]] = [[", ".join(each.logins), each.name, each.version] for each in setup.entrants]
    output.report(
        as_json,
        setup,
        Section(f"{setup.competition}: run {setup.id}, {setup.status}", notes=about),
        Section("Settings", notes=[f"{key}: {value}" for key, value in setup.game.settings.items()] or ["None."]),
        Section("Limits", notes=[f"{key}: {value:g}" for key, value in setup.limits]),
        Section("Entrants", ["Login", "Agent", "Version"], field, [] if field else ["None: it didn't start."]),
    )


def runs(
    name: options.NameArgument,
    limit: Annotated[int, typer.Option(min=1, max=500, help="How many, newest first.")] = 24,
    run: Annotated[int | None, typer.Option(metavar="ID", help="Show this run's settings, seed and versions.")] = None,
    as_json: options.Json = False,
) -> None:
    """List a competition's runs, with the slots that were missed or skipped."""
    with remote.connect(staff=True) as api:
        zone = api.get(CompetitionInfo, competition_path(name)).timezone
        if run is not None:
            setup = api.get(RunSetup, f"/runs/{run}/setup")
            if setup.competition != name:
                raise ArenaError(f"run {run} is of {setup.competition}, not of {name}")
            _show_setup(setup, zone, as_json)
            return
        found = api.get_list(RunInfo, f"{competition_path(name)}/runs", limit=limit)
    rows = [
        [
            str(each.id),
            output.when(each.when, zone),
            ", ".join([each.status, *each.marks]),
            f"{each.played} / {each.total}",
            each.note or "",
        ]
        for each in found
    ]
    note = f"For a run's settings and seed: arena admin runs {name} --run ID" if rows else f"{name} has no run yet."
    section = Section("", ["Run", "When", "Status", "Games", "Note"], rows, [note])
    output.report(as_json, {"runs": [each.document() for each in found]}, section)
