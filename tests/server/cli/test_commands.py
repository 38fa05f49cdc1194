"""The table of commands, and how commands read a server's replies."""

import subprocess
import sys

import pytest
import typer.main

from agent_sdk.client.wire import API_VERSION
from agent_sdk.core.errors import ServerError
from server.cli.terminal.remote import ApiClient
from server.cli.tree import COMMANDS, app
from server.wire.people import Me
from server.wire.runs import RunInfo
from tests.support.servers import ADMIN_TOKEN

IMPORTED = """
import sys
from server.cli.tree import app
for line in sys.argv[1:]:
    app([*line.split(), "--help"], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""

EACH_ALONE = """
import gc, os, sys
gc.disable()
import agent_sdk, fastapi, httpx, sqlalchemy.orm, typer
for module in sys.argv[1:]:
    if not os.fork():
        __import__(module)
        print(module, flush=True)
        os._exit(0)
    os.wait()
"""


@pytest.mark.parametrize(
    ("lines", "unwanted"),
    [
        ([""], {"agent_sdk", "pydantic", "httpx", "numpy"}),
        (["login", "submit", "status", "play", "leaderboard", "replay", "admin", "test"], {"sqlalchemy", "fastapi"}),
    ],
)
def test_a_command_loads_without_what_it_has_no_use_for(lines, unwanted):
    result = subprocess.run([sys.executable, "-c", IMPORTED, *lines], capture_output=True, text=True, check=True)
    assert not unwanted & set(result.stderr.split())


def test_each_command_loads_as_the_first():
    """Other tests fork commands with everything imported, which would hide a circle of imports."""
    modules = {f"server.cli.{command.module}" for command in COMMANDS.values()}
    result = subprocess.run([sys.executable, "-c", EACH_ALONE, *modules], capture_output=True, text=True, check=True)
    assert set(result.stdout.split()) == modules, result.stderr


def test_each_summary_is_how_the_commands_own_help_begins():
    for name, command in typer.main.get_command(app).commands.items():
        assert command.help.startswith(COMMANDS[name].summary)


def test_a_reply_of_another_shape_is_a_server_error(course):
    with ApiClient(course.url, ADMIN_TOKEN) as server:
        with pytest.raises(ServerError, match=r"can't read the reply from .*\(id: "):
            server.get(RunInfo, "/me")
        with pytest.raises(ServerError, match="not a list"):
            server.get_list(Me, "/me")


@pytest.mark.parametrize(("games", "in_a_final"), [(7, 70), (20_000, 100_000)])
def test_a_final_is_ten_times_the_games_up_to_the_limit(course, games, in_a_final):
    course.create(f"final{games}", games=games)
    assert course.post(f"/competitions/final{games}/estimate", {"final": True})["games"] == in_a_final


def test_a_command_that_is_too_old_for_the_server_is_told_to_upgrade(course):
    refused = course.request("GET", "/competitions", headers={"Arena-Api": "2"})
    assert (refused.status_code, "too old for this server; upgrade" in refused.text) == (426, True)


def test_a_date_alone_from_a_command_that_names_no_version_is_answered_with_its_meaning(course):
    told = "includes its whole day. If your `arena` says otherwise, it is too old: upgrade"
    assert told in course.create("dated", entry="upload", deadline="2099-01-01")["notes"][-1]
    current = {"Arena-Api": str(API_VERSION)}
    assert (
        told
        not in course.request("PATCH", "/competitions/dated", json={"deadline": "2099-01-02"}, headers=current).text
    )
