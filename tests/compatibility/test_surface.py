"""What is public must keep working. A line may be added to a snapshot, but never changed or removed.

`ADD_TO_SNAPSHOTS=1 pytest tests/compatibility` adds what is new.
"""

import os
from pathlib import Path

from tests.compatibility import surface

SNAPSHOTS = Path(__file__).with_name("snapshots")


def assert_pinned(name, lines):
    path, found = SNAPSHOTS / f"{name}.txt", set(lines)
    pinned = set(path.read_text().splitlines()) if path.exists() else set()
    assert sorted(pinned - found) == [], "these were public, and must stay"
    if os.environ.get("ADD_TO_SNAPSHOTS"):
        path.write_text("".join(f"{line}\n" for line in sorted(found)))
    else:
        assert sorted(found - pinned) == [], "these would become public for good; if that is meant, add them"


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
