"""The snapshots list every name that a user could rely on, so that a change to them is seen in review.

`ADD_TO_SNAPSHOTS=1 pytest tests/compatibility` brings them up to date. It never drops a name that the docs show.
"""

import os
import re
from pathlib import Path

from tests.compatibility import surface

SNAPSHOTS = Path(__file__).with_name("snapshots")
DOCS = Path(__file__).parents[2] / "docs"


def names_in(text):
    return re.findall(r"-*\w[\w-]*", text)


def assert_pinned(name, lines):
    path, found = SNAPSHOTS / f"{name}.txt", set(lines)
    pinned = set(path.read_text().splitlines())
    code = (span for page in DOCS.rglob("*.md") for span in re.findall(r"```.*?```|`[^`]+`", page.read_text(), re.S))
    shown = set(names_in(" ".join(code)))
    assert sorted(line for line in pinned - found if names_in(line)[-1] in shown) == [], "the docs show these"
    if os.environ.get("ADD_TO_SNAPSHOTS"):
        path.write_text("".join(f"{line}\n" for line in sorted(found)))
    else:
        assert sorted(found ^ pinned) == [], "if these changes are meant, bring the snapshots up to date"


def test_python_names():
    assert_pinned("python", surface.python_names())


def test_commands():
    assert_pinned("commands", surface.commands())


def test_the_json_of_commands(course, tmp_path):
    assert_pinned("command_json", surface.command_json(course, tmp_path))


def test_routes(course):
    assert_pinned("routes", surface.routes(course.http.get(f"{course.url}/openapi.json").json()))


def test_games_and_records():
    assert_pinned("records", surface.games_and_records())
