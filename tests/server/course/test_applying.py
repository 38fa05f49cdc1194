"""Applying a course's folder to a server, and dumping one."""

import json

import pytest

from agent_sdk.games.matrix.library import builtin_text
from server.course_folder.reading import pack_course, read_course, read_course_zip
from server.sandbox.archive import pack
from tests.server.web.support.visitors import Visitor, text
from tests.support.servers import ADMIN_TOKEN, arena, server_thread
from tests.support.uploads import needs_sandbox, send

pytestmark = [needs_sandbox, pytest.mark.slow]

AGENT = "from agent_sdk import *\nclass Mine(MatrixAgent):\n    def get_action(self): return 0\n"
COURSE = """
timezone = "America/New_York"
[labs.one]
game = "prisoners-dilemma"
opens = "2020-01-06 09:00"
deadline = "2150-03-01 23:59"
final_at = "deadline"
schedule = "none"
minutes = 2
limits = { cpu_seconds = 2 }
settings = { rounds = 5, hidden_end = true }
handout = "one/handout.md"
starter = "one/starter.py"
rubric = "one/rubric.toml"
baselines = { steady = "one/steady:Mine" }
files = ["one/data/prices.csv"]
[labs."two.b"]
game = "moods.toml"
entry = "live"
closed = true
[labs.three]
game = "numbers.txt"
"""
FILES = {
    "course.toml": COURSE,
    "one/handout.md": "# One\n<!-- staff only -->\nSee [the notes](notes.txt).\n",
    "one/notes.txt": "notes",
    "one/data/prices.csv": "1,2\n",
    "one/starter.py": AGENT,
    "one/rubric.toml": '[[parts]]\nname = "Wins"\npoints = 5\nrule = "beats"\nbaseline = "steady"\n',
    "one/steady/mine.py": AGENT,
    "one/steady/table.txt": "3",
    "moods.toml": builtin_text("battle-of-the-moods").replace("[3, 7]", "[2, 9]"),
    "numbers.txt": "2 3\n1 2 3\n4 5 6\n7 8 9\n10 11 12\n",
}


def zipped(course=COURSE):
    return pack({path: content.encode() for path, content in (FILES | {"course.toml": course}).items()})


def apply(server, content, **query):
    return server.call("POST", "/course", content=content, params=query)


def dump(server):
    return server.request("GET", "/course").content


def test_a_course_is_applied_once_and_its_dump_changes_nothing(tmp_path, database_url):
    with server_thread(tmp_path / "data", database_url) as server:
        assert list(apply(server, zipped(), dry_run=True)["changes"]) == ["one", "two.b", "three"]
        assert server.get("/competitions") == []
        asked = server.request("POST", "/course", content=zipped(), params={"confirmed": ""}).json()["error"]
        apply(server, zipped(), confirmed=asked["preview"]["digest"])
        one = server.get("/competitions/one")
        assert (one["minutes"], one["limits"]["cpu_seconds"], one["game"]["settings"]["rounds"]) == (2, 2, 5)
        assert apply(server, zipped())["changes"] == {}
        assert apply(server, dump(server))["changes"] == {}
        sent, back = (read_course_zip(each).labs["one"] for each in (zipped(), dump(server)))
        assert (back.handout, back.files, back.starter) == (sent.handout, sent.files, sent.starter)


def test_the_file_is_the_whole_truth_and_is_applied_whole_or_not_at_all(course):
    apply(course, zipped())
    course.create("other")
    course.call("PATCH", "/competitions/one", json={"keep_days": 3, "games": 7})
    bare = COURSE[: COURSE.index("limits =")] + COURSE[COURSE.index('[labs."two.b"]') :]

    for wrong, cause in (('game = "rps"', "its game differs"), ('game = "numbers.txt"\nentry = "live"', "its entry")):
        refused = course.request("POST", "/course", content=zipped(bare.replace('game = "numbers.txt"', wrong)))
        assert f"labs.three: {cause}" in refused.json()["error"]["message"]
    assert course.get("/competitions/one")["keep_days"] == 3

    done = apply(course, zipped(bare))
    assert done["not_in_file"] == ["other"]
    assert done["changes"] == {
        "one": [
            "games: 7 becomes none",
            "minutes: none becomes 2",
            "keep_days: 3 becomes none",
            "settings.rounds: 5 becomes 300",
            "settings.hidden_end: true becomes false",
            "limits.cpu_seconds: 2 becomes 1",
            "baseline steady: removed",
            "handout: removed",
            "starter: removed",
            "rubric: removed",
            "file data/prices.csv: removed",
            "file notes.txt: removed",
        ]
    }
    assert apply(course, zipped(bare))["changes"] == {}


def test_the_commands_and_the_page_ask_only_when_there_is_a_difference(course, tmp_path):
    def staff(*words, stdin=""):
        return arena("course", *words, cwd=tmp_path, stdin=stdin, ARENA_URL=course.url, ARENA_TOKEN=ADMIN_TOKEN)

    course.create("c", "adx-two-day", settings={"reserve": 0.1})
    assert staff("dump", "out").returncode == 0
    assert "not an empty folder" in staff("dump", "out").stderr
    assert json.loads(staff("apply", "out", "--json").stdout)["changes"] == {}

    course.call("PATCH", "/competitions/c", json={"opens": "never"})
    refused = staff("apply", "out", stdin="no\n")
    assert refused.returncode and "opens: never becomes now" in refused.stderr
    assert staff("apply", "out", stdin="yes\n").returncode == 0
    assert course.get("/competitions/c")["opens"] is None

    course.call("PATCH", "/competitions/c", json={"keep_days": 3})
    with Visitor(course.url) as visitor:
        visitor.sign_in(ADMIN_TOKEN)
        files = {"folder": ("course.zip", pack_course(read_course(tmp_path / "out")))}
        question = visitor.send_form("/staff/course", files)
        assert "keep_days: 3 becomes none" in text(question)
        assert "Applied the course to c." in text(visitor.confirm(question))
        assert "already matches" in text(visitor.send_form("/staff/course", files))


def test_after_the_final_nothing_changes_unless_the_folder_does_and_then_the_grades_are_shown(course):
    def folder(points):
        lab = '[labs.c]\ngame = "rps"\nopens = "now"\nschedule = "none"\nsettings = { rounds = 1 }\nrubric = "r.toml"\n'
        rubric = f'[[parts]]\nname = "Clean"\npoints = {points}\nrule = "no-faults"\n'
        return pack({"course.toml": lab.encode(), "r.toml": rubric.encode()})

    apply(course, folder(5))
    send(course, course.entrant("ann"), AGENT)
    course.run(final=True, games=1)
    assert apply(course, folder(5))["changes"] == {}
    (effect,) = apply(course, folder(4), dry_run=True)["touched"]
    assert (effect["logins"], effect["how"]) == (["ann"], "in the draft grades, 5 of 5 becomes 4 of 4")
    assert course.get("/competitions/c/grades")["rows"][0]["points"] == 5
