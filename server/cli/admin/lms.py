"""`arena admin lms`."""

from typing import Annotated, Any

import typer

from agent_sdk.core.documents.story import Section
from agent_sdk.core.errors import UsageError
from server.cli.admin.confirmation import Yes, carry_out
from server.cli.terminal import options, output, remote
from server.wire.grading import Noted
from server.wire.lms import LmsState, PlatformInfo, Synced
from server.wire.people import ROSTER_COLUMNS

app = typer.Typer(help="The campus's Canvas or Moodle: sign-in, roster and grades.", no_args_is_help=True)

_PATIENCE_SECONDS = 300  # the server reads the LMS's roster a page at a time


def _url(about: str) -> Any:
    return typer.Option(metavar="URL", help=about)


def _step(method: str, path: str, body: dict[str, Any] | None, yes: bool, as_json: bool) -> None:
    with remote.connect(staff=True) as api:
        done = carry_out(api, Noted, method, path, yes=yes, json=body)
    output.report(as_json, done, *done.notes)


@app.command()
def add(
    client_id: Annotated[str, typer.Option(metavar="ID", help="The LMS's id for this tool.")],
    deployment: Annotated[str, typer.Option(metavar="ID", help="The id of the tool's deployment.")],
    canvas: Annotated[str | None, _url("Your Canvas. It fills in the issuer and the addresses.")] = None,
    moodle: Annotated[str | None, _url("Your Moodle. It fills in the issuer and the addresses.")] = None,
    issuer: Annotated[str | None, _url("What the LMS calls itself.")] = None,
    auth_url: Annotated[str | None, _url("Where it takes authentication requests.")] = None,
    token_url: Annotated[str | None, _url("Where it gives access tokens.")] = None,
    keys_url: Annotated[str | None, _url("Where it publishes its keys.")] = None,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Register the LMS, in place of any other. The staff's LMS page says what to give the LMS first."""
    new = {"client_id": client_id, "deployment": deployment, "canvas": canvas, "moodle": moodle, "issuer": issuer}
    new |= {"auth_url": auth_url, "token_url": token_url, "keys_url": keys_url}
    with remote.connect(staff=True) as api:
        platform = carry_out(api, PlatformInfo, "PUT", "/lms", yes=yes, json=new)
    then = "Click the link in your course. `arena admin lms show` then gives the course's id, to link it by."
    output.report(as_json, platform, f"Registered {platform.issuer}.", then)


@app.command()
def remove(yes: Yes = False, as_json: options.Json = False) -> None:
    """Forget the LMS. Students stay, and so do the grades that it has."""
    _step("DELETE", "/lms", None, yes, as_json)


@app.command()
def link(
    course: Annotated[str, typer.Argument(metavar="COURSE_ID")], yes: Yes = False, as_json: options.Json = False
) -> None:
    """Tie the server to one of the courses that have launched it. Launches from any other are refused."""
    _step("PUT", "/lms/course", {"course": course}, yes, as_json)


@app.command()
def show(as_json: options.Json = False) -> None:
    """Try the link, and list the courses, the learners to match and the grades that haven't arrived."""
    with remote.connect(staff=True) as api:
        state = api.call(LmsState, "GET", "/lms", timeout=_PATIENCE_SECONDS)
    if state.platform is None:
        output.report(as_json, state, f"No LMS is registered. {api.url}/staff/lms says how to begin.")
        return
    it = state.platform
    output.report(as_json, state, f"{it.issuer}, client {it.client_id}, deployment {it.deployment}", *state.sections())


@app.command()
def sync(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what the LMS lists, and change nothing.")] = False,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Add the linked course's learners to the roster. Those who have left are listed, and not withdrawn."""
    request: dict[str, Any] = {"json": {"dry_run": dry_run}, "timeout": _PATIENCE_SECONDS}
    with remote.connect(staff=True) as api:
        if dry_run:
            synced = api.call(Synced, "POST", "/lms/roster", **request)
            shown = [Section("", ROSTER_COLUMNS, [list(dict(row).values()) for row in synced.rows], synced.notes)]
        else:
            synced, shown = carry_out(api, Synced, "POST", "/lms/roster", yes=yes, **request), []
    output.report(as_json, synced, *shown, synced.summary())


@app.command()
def match(
    lms_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Their id, login, email or name in the LMS.")
    ] = None,
    login: Annotated[str | None, typer.Argument(metavar="[LOGIN]", help="A new login is added.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Match each learner who has just one candidate.")] = False,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Say who a learner of the LMS is on the roster."""
    if lms_id if every else not login:
        raise UsageError("give an ID and a LOGIN, or else --all")
    _step("POST", "/lms/matches", {"id": lms_id, "login": login}, yes, as_json)


@app.command()
def send(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Only this competition's.")] = None,
    logins: Annotated[list[str] | None, typer.Argument(metavar="[LOGIN]...", help="Only these students'.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Also those that have arrived.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace grades entered in the LMS.")] = False,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Try again the released grades that haven't arrived. After a restore, this lets the server send."""
    request = {"competition": name, "logins": logins or [], "again": again, "overwrite": overwrite}
    _step("POST", "/lms/grades", request, yes, as_json)
