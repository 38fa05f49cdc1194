"""`arena admin`: extensions."""

from typing import Annotated

import typer

from agent_sdk.client.http import competition_path
from agent_sdk.core.documents.story import Section
from server.cli.admin.confirmation import Yes, carry_out
from server.cli.terminal import options, output, remote
from server.wire.competitions import CompetitionInfo, Extended, ExtensionInfo
from server.wire.option import is_none


def extend(
    name: options.NameArgument,
    until: Annotated[
        str,
        typer.Option(
            metavar="TIME|none", help="Such as '2027-03-03 23:59', in the competition's zone. none removes it."
        ),
    ],
    logins: Annotated[
        list[str] | None, typer.Argument(metavar="[LOGIN]...", help="Their teams may submit until then too.")
    ] = None,
    section: Annotated[str | None, typer.Option("--section", metavar="SECTION", help="All its students.")] = None,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Give students longer to submit."""
    with remote.connect(staff=True) as api:
        request = {"logins": logins or [], "section": section, "until": None if is_none(until) else until}
        extended = carry_out(api, Extended, "POST", f"{competition_path(name)}/extensions", yes=yes, json=request)
    output.report(as_json, extended, extended.notes[0])


def extensions(name: options.NameArgument, as_json: options.Json = False) -> None:
    """List a competition's extensions."""
    with remote.connect(staff=True) as api:
        competition = api.get(CompetitionInfo, competition_path(name))
        found = api.get_list(ExtensionInfo, f"{competition_path(name)}/extensions")
    zone = competition.timezone
    rows = [
        [", ".join(each.holders), ", ".join(each.logins), output.when(each.until, zone), "yes" if each.open else "no"]
        for each in found
    ]
    title = f"{name}: deadline {output.when(competition.deadline, zone) or 'none'}"
    section = Section(
        title, ["Login", "May submit", "Until", "Open"], rows, [] if rows else ["Nobody has an extension."]
    )
    output.report(as_json, {"extensions": [each.document() for each in found]}, section)
