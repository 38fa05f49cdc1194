"""A TA and a student at a course's server."""

import re
import stat

import pytest

from tests.server.cli.terminal import Terminal
from tests.support.servers import ADMIN_TOKEN, Course


@pytest.fixture
def staff(tmp_path, course):
    with Terminal(tmp_path / "staff", course.url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN) as staff:
        yield staff


def test_a_student_logs_in_and_plays_two_runs(terminal, staff, course):
    staff.run("admin competition create hw --game adx-two-day --schedule none --games 3")
    token = staff.run("admin entrant add ada --json").json["token"]
    assert "as ada" in terminal.run(f"login {course.url} --token -", stdin=f"{token}\n").out
    [saved] = terminal.root.rglob("login.json")
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600

    terminal.write("mine", "if day == 2: bid = -1")
    playing = terminal.start("play mine.py")
    playing.says("mine is connected to hw")
    first = staff.run("admin run hw --wait --json").json
    second = staff.run("admin run hw --wait --games 2 --json").json
    for run, games in ((first, 3), (second, 2)):
        playing.says(f"Run {run['id']} has begun")
        entrants = [(row["name"], row["games"], row["faults"]) for row in run["standings"] if not row["bot"]]
        assert entrants == [("mine", games, games)]
    playing.says("Fault: mine.py:8: the bid for")
    playing.ctrl_c()
    assert "Reconnecting" not in playing.ends(0).err

    assert terminal.run("leaderboard --json").json["standings"] == second["standings"]
    assert "not two" in terminal.run("leaderboard hw --competition hx", code=2).err
    assert "hx" in terminal.run("leaderboard --competition hx", code=1).err
    earlier = terminal.run(f"leaderboard hw --run {first['id']}").out
    assert f"hw: run {first['id']}," in earlier
    assert re.search(r" mine .* 3 +3\b", earlier)
    assert all(row["bot"] for row in course.run("hw")["standings"])  # Ctrl-C has left the competition


def test_staff_change_and_close_a_competition(staff, course):
    course.create("hw", settings={"players": 4})
    changes = "--timezone Asia/Tokyo --set reserve=0.25 --limit turn_seconds=3 --schedule"
    staff.run(f"admin competition set hw {changes}", "0 9 1 1 *")
    changed = course.get("/competitions/hw")
    assert (changed["game"]["settings"]["players"], changed["game"]["settings"]["reserve"]) == (4, 0.25)
    assert changed["limits"]["turn_seconds"] == 3
    assert "-01-01T00:00:00" in changed["next_run"]  # 09:00 in Tokyo
    staff.run("admin competition close hw")
    assert re.search(r"hw +adx-two-day +live +100 .*Asia/Tokyo\) +closed", staff.run("admin competition list").out)


def test_login_never_waits_in_silence_on_an_open_pipe(terminal, course):
    terminal.start(f"login {course.url}").says("enter this code")
    asking = terminal.start(f"login {course.url} --token -")
    asking.says("paste it and press Enter")
    assert "no token was given" in asking.ends(2, stdin="\n").err


def test_refusals_exit_with_1(terminal, course):
    course.create("hw")
    token = course.entrant("ada")
    assert "token" in terminal.run(f"login {course.url} --token wrong", code=1).err
    assert not list(terminal.root.rglob("login.json"))
    assert "staff" in terminal.run("admin run hw", code=1, ARENA_TOKEN=token).err
    assert terminal.run("leaderboard hx --json", code=1).json["error"]["code"] == "not-found"
    terminal.write("broken", "bid = = 1")
    assert "broken.py:7: SyntaxError" in terminal.run("play broken.py", code=1, ARENA_TOKEN=token).err


def test_serve_shows_its_first_token_once_and_stops_on_sigterm(terminal):
    token = None
    for first in (True, False):
        serving = terminal.start("serve --port 0 --data data")
        serving.says("Serving on")
        shown = re.findall(r"only this once: (\S+)", serving.out)
        assert len(shown) == first
        token = token or shown[0]
        course = Course(re.search(r"http://127\.0\.0\.1:\d+", serving.out)[0])
        with course.http:
            assert course.get("/me", token)["staff"]
        serving.process.terminate()
        serving.ends(0)
        assert token not in serving.err
        assert (token in serving.out) == first
    assert not any(token.encode() in path.read_bytes() for path in terminal.folder.rglob("*") if path.is_file())
