"""`arena admin`: people and their tokens."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from agent_sdk.client.http import segment
from agent_sdk.core.documents.files import read_text
from agent_sdk.core.documents.sheets import to_csv
from agent_sdk.core.documents.story import Cell, Section
from server.cli.admin.confirmation import Yes, carry_out
from server.cli.admin.token_file import TokenFile, token_report
from server.cli.terminal import options, output, remote
from server.wire.people import (
    ROLE_NAMES,
    ROSTER_COLUMNS,
    TA_POWERS,
    TOKEN_COLUMNS,
    Added,
    Imported,
    Me,
    Orphan,
    PersonChanged,
    PersonInfo,
    Reset,
    RosterFile,
)

entrant = typer.Typer(help="Students and teams.", no_args_is_help=True)
roster = typer.Typer(help="The class list.", no_args_is_help=True)
token = typer.Typer(help="People's tokens.", no_args_is_help=True)
staff = typer.Typer(help="Teaching staff.", no_args_is_help=True)

Login = Annotated[str, typer.Argument(metavar="LOGIN")]
WholeTeam = Annotated[bool, typer.Option("--team/--alone", help="Whether their teammates go with them.")]
_ROLES = f"A TA can only {TA_POWERS}."


class Role(StrEnum):
    instructor = "instructor"
    ta = "ta"


def _change(login: str, yes: bool, **change: Any) -> PersonChanged:
    with remote.connect(staff=True) as api:
        return carry_out(api, PersonChanged, "PATCH", f"/people/{segment(login)}", yes=yes, json=change)


def _set_withdrawn(login: str, withdrawn: bool, team: bool, yes: bool, as_json: bool) -> None:
    person = _change(login, yes, withdrawn=withdrawn, alone=not team)
    state, others = "withdrawn" if withdrawn else "reinstated", ", ".join(person.affected)
    along = f", and so are their teammates: {others}" if others else ""
    output.report(as_json, person, f"{person.login} is {state}{along}.")


def _add(new: dict[str, Any], yes: bool, as_json: bool) -> None:
    with remote.connect(staff=True) as api:
        added = carry_out(api, Added, "POST", "/people", yes=yes, json=new)
    output.report(as_json, added, f"The token of {added.login}, shown only this once: {added.token}")


@entrant.command("add")
def add_entrant(
    login: Login,
    team: Annotated[str | None, typer.Option(help="Their team on the roster.")] = None,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Add a student and make their token."""
    _add({"login": login, "team": team}, yes, as_json)


@entrant.command("list")
def list_people(as_json: options.Json = False) -> None:
    """List everyone, with the ids that the standings use."""
    with remote.connect(staff=True) as api:
        people = api.get_list(PersonInfo, "/people")
    rows = []
    for each in people:
        marks = {
            "staff": each.staff,
            "TA": each.role == "ta",
            "withdrawn": each.withdrawn,
            "no token": not each.has_token,
        }
        state = ", ".join(mark for mark, holds in marks.items() if holds)
        teams = [each.team or "-", *(f"{where}: {name or 'none'}" for where, name in each.teams.items())]
        rows.append([each.login, each.real_name, "; ".join(teams), each.id, state])
    output.report(
        as_json,
        {"people": [each.document() for each in people]},
        Section("", ["Login", "Name", "Team", "Id", ""], rows),
    )


@entrant.command()
def withdraw(login: Login, team: WholeTeam = False, yes: Yes = False, as_json: options.Json = False) -> None:
    """Keep a student out of all later runs. Nothing is deleted."""
    _set_withdrawn(login, True, team, yes, as_json)


@entrant.command()
def reinstate(login: Login, team: WholeTeam = False, yes: Yes = False, as_json: options.Json = False) -> None:
    """Undo a withdrawal."""
    _set_withdrawn(login, False, team, yes, as_json)


@entrant.command()
def team(
    login: Login,
    name: Annotated[str | None, typer.Argument(metavar="[TEAM]", help="Leave it out for no team.")] = None,
    competition: Annotated[str | None, typer.Option(metavar="NAME", help="Only there, and not on the roster.")] = None,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Move a student to a team. Submissions stay with the entrant that made them, and moving back restores them."""
    person = _change(login, yes, team=name, competition=competition)
    joined = person.teams.get(competition, person.team) if competition else person.team
    where = f"in {competition}" if competition else "on the roster"
    moved = f"{person.login} is in {f'the team {joined}' if joined else 'no team'} {where}, and keeps the same token."
    output.report(as_json, person, moved)


@entrant.command()
def orphans(as_json: options.Json = False) -> None:
    """List submissions whose entrant has no member left."""
    with remote.connect(staff=True) as api:
        found = api.get_list(Orphan, "/orphans")
    rows: list[list[Cell]] = [[it.competition, it.id, it.team, ", ".join(it.logins), it.versions] for it in found]
    note = (
        "`arena admin entrant team LOGIN ID --competition NAME` gives one to a student." if rows else "There are none."
    )
    section = Section("", ["Competition", "Id", "Team", "Was", "Versions"], rows, [note])
    output.report(as_json, {"orphans": [each.document() for each in found]}, section)


@staff.command("add")
def add_staff(
    login: Login,
    role: Annotated[Role, typer.Option(case_sensitive=False, help=_ROLES)] = Role.instructor,
    email: Annotated[str, typer.Option(metavar="ADDRESS", help="For campus sign-in, if the login isn't it.")] = "",
    as_json: options.Json = False,
) -> None:
    """Add a member of staff and make their token."""
    _add({"login": login, "staff": True, "role": role, "email": email}, False, as_json)


@staff.command("list")
def list_staff(as_json: options.Json = False) -> None:
    """List the staff, with their roles."""
    with remote.connect(staff=True) as api:
        found = [each for each in api.get_list(PersonInfo, "/people") if each.staff]
    rows: list[list[Cell]] = [[it.login, it.real_name, it.role, "" if it.has_token else "no token"] for it in found]
    note = "If the server has ARENA_ADMIN_TOKEN set, that is an instructor's token too."
    section = Section("", ["Login", "Name", "Role", ""], rows, [note])
    output.report(as_json, {"staff": [each.document() for each in found]}, section)


@staff.command("role")
def change_role(
    login: Login,
    role: Annotated[Role, typer.Argument(metavar="instructor|ta", case_sensitive=False, help=_ROLES)],
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Change the role of a member of staff. Their token stays."""
    with remote.connect(staff=True) as api:
        person = carry_out(api, PersonInfo, "PUT", f"/people/{segment(login)}/role", yes=yes, json={"role": role})
    output.report(as_json, person, f"The role of {person.login} is {ROLE_NAMES[role.value]}.")


@staff.command("email")
def change_address(
    login: Login,
    email: Annotated[str, typer.Argument(metavar="ADDRESS")],
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Give a member of staff the address by which campus sign-in knows them."""
    with remote.connect(staff=True) as api:
        person = carry_out(api, PersonInfo, "PUT", f"/people/{segment(login)}/email", yes=yes, json={"email": email})
    output.report(as_json, person, f"The address of {person.login} is {person.email}.")


@token.command()
def reset(login: Login, as_json: options.Json = False) -> None:
    """Make a new token. The old one stops working. A TA isn't shown it: the student is mailed a link."""
    with remote.connect(staff=True) as api:
        caller = api.get(Me, "/me").login
        done = api.call(Reset, "POST", f"/people/{segment(login)}/token")
    if done.token is None:
        output.report(as_json, done, f"{done.login} is signed out, and their old token no longer works.", *done.notes)
        return
    output.report(as_json, done, f"The token of {done.login}, shown only this once: {done.token}")
    if done.login == caller:
        output.notice(f"That is your own login. Run `arena login {api.url}` with the new token.")


@token.command()
def revoke(login: Login, as_json: options.Json = False) -> None:
    """Stop a token from working. An uploaded agent plays on."""
    with remote.connect(staff=True) as api:
        person = api.call(PersonInfo, "DELETE", f"/people/{segment(login)}/token")
    output.report(as_json, person, f"{person.login} has no token now.")


def unlink(login: Login, as_json: options.Json = False) -> None:
    """Undo someone's link to a campus account, and sign their browsers and computers out."""
    with remote.connect(staff=True) as api:
        person = carry_out(api, PersonInfo, "DELETE", f"/people/{segment(login)}/campus-account", yes=True)
    output.report(as_json, person, f"{person.login} is linked to no campus account now.")


@roster.command("import")
def import_roster(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Logins, or a CSV from Canvas, Gradescope or Moodle.")],
    competition: Annotated[
        str | None, typer.Option(metavar="NAME", help="Set the file's teams only there, and not on the roster.")
    ] = None,
    teams_from: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column that names the teams.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show how the file is read, and change nothing.")] = False,
    token_file: TokenFile = None,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Add the students who are new, set the file's teams, and print the new tokens once, as CSV."""
    text = read_text(file, 1_500_000)
    request = RosterFile(text=text, filename=file.name, competition=competition, teams_from=teams_from, dry_run=dry_run)
    body = request.model_dump(exclude_defaults=True)
    with remote.connect(staff=True) as api, token_report(token_file, as_json) as report:
        if dry_run:
            imported = api.call(Imported, "POST", "/roster", json=body)
            rows = [list(dict(row).values()) for row in imported.rows]
            output.report(as_json, imported, Section("", ROSTER_COLUMNS, rows))
            for note in imported.notes:
                output.notice(note)
        else:
            imported = carry_out(api, Imported, "POST", "/roster", yes=yes, json=body)
            sheet = to_csv(TOKEN_COLUMNS, map(dict, imported.entrants))
            report(imported, sheet if imported.entrants else "")
    output.notice(imported.summary() + (" Tokens are shown only this once." if imported.entrants else ""))
