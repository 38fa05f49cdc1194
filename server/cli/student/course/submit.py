"""`arena submit` and `arena revert`."""

import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated

import typer

from agent_sdk.agents.finding import listing
from agent_sdk.client.http import competition_path
from agent_sdk.core.errors import ArenaError
from agent_sdk.core.text import count, one_line
from server.cli.terminal import course_game, options, output, remote
from server.cli.terminal.faults import explanation
from server.cli.terminal.lineup import NamedAgent, load_game_code
from server.cli.terminal.missing import advice_on_missing
from server.cli.terminal.remote import ApiClient, R
from server.sandbox.archive import pack
from server.wire.competitions import CompetitionInfo
from server.wire.submissions import MOVED_DURING_TRIAL, Status, SubmissionInfo
from server.wire.times import how_late
from server.wire.windows import Window

_TRIAL_SECONDS = 300

Login = Annotated[
    str | None, typer.Option("--login", help="For staff: act for this student, even after the deadline. It is logged.")
]


def whose(login: str | None) -> dict[str, str]:
    return {} if login is None else {"login": login}


def send_files(
    api: ApiClient,
    model: type[R],
    competition: CompetitionInfo,
    to: str,
    files: dict[str, bytes],
    query: dict[str, str],
) -> R:
    """`to` is the route's last part, and the query names the agent as `main`."""
    output.notice(f"Sending {count(len(files), 'file')} to {competition.name}: {listing(files, 20)}.")
    if len(files) > 1:
        output.notice(f"The agent is {one_line(query['main'], 240)}.")
    path, headers = f"{competition_path(competition.name)}/{to}", {"Content-Type": "application/zip"}
    return api.call(model, "POST", path, params=query, content=pack(files), headers=headers)


def warn_if_late(api: ApiClient, competition: CompetitionInfo, login: str | None) -> None:
    """A script isn't asked, since going back to an earlier version undoes a late one."""
    if not (login or competition.late_until or competition.keep_playing):
        return
    status = api.get(Status, f"{competition_path(competition.name)}/status", login=login)
    if status.late_warning:
        output.notice(status.late_warning)
        late = login or Window.of(competition, [status.extension]).is_open(datetime.now(UTC))
        if late and sys.stdin.isatty() and not typer.confirm("Send it late?", err=True):
            raise ArenaError("nothing was sent")


def await_verdict(
    api: ApiClient, competition: CompetitionInfo, submission: SubmissionInfo, login: str | None
) -> SubmissionInfo:
    deadline = time.monotonic() + _TRIAL_SECONDS
    while submission.verdict == "pending" and not submission.output and time.monotonic() < deadline:
        time.sleep(1)
        versions = api.get(Status, f"{competition_path(competition.name)}/status", login=login).versions
        sent = submission.version, submission.submitted_at
        if not (same := [each for each in versions if (each.version, each.submitted_at) == sent]):
            raise ArenaError(MOVED_DURING_TRIAL)
        submission = same[0]
    return submission


def verdict_lines(submission: SubmissionInfo, competition: CompetitionInfo) -> Iterator[str]:
    version = f"Version {submission.version}"
    if submission.verdict == "accepted":
        yield f"{version} ({submission.name}) is accepted. {submission.prospects(competition)}"
        if submission.after_window:
            yield "It isn't graded, since it came after your time was up."
        elif submission.late_minutes:
            yield f"It is {how_late(submission.late_minutes)}."
    elif submission.verdict == "pending":
        yield f"{version} is stored, and still waits for its trial. `arena status` will show the verdict."
        yield submission.output
    else:
        yield f"{version} is rejected. Any version that was playing still does."
        yield from explanation(submission.fault, submission.output)


def submit(
    agent: options.AgentArgument,
    competition: options.Competition = None,
    game: options.GameCode = None,
    login: Login = None,
    as_json: options.Json = False,
) -> None:
    """Upload an agent: one file, or a folder with its helper modules and data."""
    load_game_code(game)
    with remote.connect(staff=login is not None) as api:
        chosen = remote.choose_competition(api, competition, "upload")
        course_game.check_game(chosen)
        named = NamedAgent.find(agent)
        files, main = named.bundle(chosen.game)
        warn_if_late(api, chosen, login)
        sent = send_files(api, SubmissionInfo, chosen, "submissions", files, {"main": main} | whose(login))
        submission = await_verdict(api, chosen, sent, login)
    advice = advice_on_missing(submission.fault, named.folder, set(files)) if submission.fault else None
    output.report(as_json, submission, *verdict_lines(submission, chosen), *filter(None, [advice]))
    raise typer.Exit(0 if submission.verdict == "accepted" else 1)


def revert(
    version: Annotated[int, typer.Argument(min=1, help="An accepted version; `arena status` lists them.")],
    competition: options.Competition = None,
    login: Login = None,
    as_json: options.Json = False,
) -> None:
    """Go back to an earlier version. It plays until you submit a newer one."""
    with remote.connect(staff=login is not None) as api:
        entered = remote.choose_competition(api, competition, "upload")
        path = f"{competition_path(entered.name)}/submissions/{version}/revert"
        chosen = api.call(SubmissionInfo, "POST", path, params=whose(login))
    output.report(as_json, chosen, chosen.chosen_again(entered))
