"""`arena libraries`."""

import platform
from importlib.metadata import distributions

from agent_sdk.core.documents.story import Section
from server.cli.terminal import options, output, remote
from server.wire.submissions import Libraries


def libraries(as_json: options.Json = False) -> None:
    """List the libraries that an upload can import, beside your own versions."""
    with remote.connect(staff=True) as api:
        found = api.get(Libraries, "/libraries")
    here = {each.name: each.version for each in distributions()}
    rows = [[each.name, each.version, here.get(each.name)] for each in found.libraries if each.trusted]
    others = ", ".join(f"{each.name} {each.version}" for each in found.libraries if not each.trusted)
    output.report(
        as_json,
        found,
        Section(
            "Free to import",
            ["Library", "On the server", "Here"],
            [["Python", found.python, platform.python_version()], *rows],
            ["A model or pickle that you save here may not load in another version."],
        ),
        Section("Also installed; importing these counts as your agent's time", notes=[others]),
    )
