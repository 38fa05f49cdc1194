"""A game that fails, or is gone, is never a student's fault."""

import pytest

from tests.server.games.written import KUHN, POKER_AGENT, install_game, line_of, page, pick_game, picker, store, submit
from tests.support.clocks import YEARLY
from tests.support.servers import arena, server_process, until
from tests.support.uploads import send


def blame(method):
    return f"pick.py:{line_of(method)}: the game pick failed"


@pytest.mark.parametrize(
    ("command", "flags", "expected"),
    [
        ("simulate", ["pick.py", "--set", "fails=play", "--workers", 2], blame("play")),
        ("test", ["pick.py", "--set", "fails=scores"], blame("scores")),
        ("simulate", ["broken.py"], "broken.py:2: the game in broken.py failed: ValueError"),
    ],
)
def test_commands_name_the_games_line(lab, command, flags, expected):
    (lab.folder / "three.py").write_text(picker("pick"))
    done = arena(command, "three.py", "--game", *flags, cwd=lab.folder)
    assert done.returncode != 0
    assert expected in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_a_listed_file_that_fails_is_named_when_its_game_is_asked_for(lab):
    assert "broken.py:2" in lab.request("POST", "/competitions", json={"name": "b", "game": "broken"}).text


def test_the_server_names_the_games_line(lab):
    lab.create("failing", "pick", entry="upload", games=2)
    token, _ = submit(lab, "failing", "fay", picker("pick"))
    game = lab.get(f"/runs/{lab.run('failing')['id']}/games", token)[0]["id"]
    assert blame("tell") in page(lab, f"/games/{game}", token).text
    done = arena("replay", game, "--game", "pick.py", cwd=lab.folder, ARENA_URL=lab.url, ARENA_TOKEN=token)
    assert blame("tell") in done.stderr
    assert "damaged" not in done.stderr

    for method in ("play", "scores"):
        lab.call("PATCH", "/competitions/failing", json={"settings": {"fails": method}})
        run = lab.run("failing")
        assert run["status"] == "failed"
        assert blame(method) in run["note"]
    trial = send(lab, token, picker("pick") + "# again\n", "failing").json()
    assert (trial["verdict"], trial["fault"]) == ("pending", None)
    assert blame("scores") in trial["output"]


def test_a_competition_outlasts_its_game(tmp_path, sandbox):
    data = tmp_path / "data"
    with server_process(data, "--workers=1", ARENA_GAMES=str(KUHN)) as course:
        course.create("poker", "kuhn-poker", entry="upload", games=2, schedule=YEARLY)
        course.create("other", "rps", entry="upload", settings={"rounds": 3}, schedule=YEARLY)
        token, _ = submit(course, "poker", "ann", POKER_AGENT.format(name="kings", cards="K"))
        code = "from agent_sdk import MatrixAgent\nclass Mine(MatrixAgent):\n    def get_action(self, *_): return 0\n"
        submit(course, "other", "bob", code)
        run = course.run("poker")
        game = course.get(f"/runs/{run['id']}/games", token)[0]["id"]
    store(data, "UPDATE competitions SET next_slot = datetime('now', '-1 minute')")

    gone = "game kuhn-poker is no longer installed"
    with server_process(data, "--workers=1") as course:
        assert gone in course.get("/competitions/poker")["problem"]
        assert course.get("/competitions/poker/leaderboard")["standings"] == run["standings"]
        assert gone in page(course, "/competitions/poker").text
        assert gone in page(course, f"/games/{game}", token).text
        agent = next(row["id"] for row in run["standings"] if row["name"] == "kings")
        for path in (f"/competitions/poker/agents/{agent}", f"/runs/{run['id']}", "/staff/competitions/poker"):
            assert page(course, path).status_code == 200, path
        for path in ("/", "/me", "/me/poker"):
            assert page(course, path, token).status_code == 200, path
        assert "ann" in page(course, "/staff/competitions/poker/gradebook.csv").text
        status = arena("status", "--competition", "poker", cwd=tmp_path, ARENA_URL=course.url, ARENA_TOKEN=token)
        assert gone in status.stdout
        assert gone in " ".join(arena("doctor", "--data", data, cwd=tmp_path).stdout.split())
        until(lambda: any(each["status"] == "finished" for each in course.get("/competitions/other/runs")))
        assert course.call("PATCH", "/competitions/poker", json={"closed": True})["closed"]


def test_a_listed_file_that_is_edited_plays_as_it_was_until_a_restart(tmp_path, sandbox):
    file = tmp_path / "pick.py"
    file.write_text(pick_game("pick"))
    with server_process(tmp_path / "data", "--workers=1", ARENA_GAMES=str(file)) as course:
        course.create("hw", "pick", entry="upload", games=2)
        assert "has changed" not in page(course, "/staff").text
        file.write_text("half an edit (")  # before any worker has started
        submit(course, "hw", "fay", picker("pick"))
        assert course.run("hw")["status"] == "finished"
        assert "pick.py has changed since the server started" in page(course, "/staff").text


def test_staff_are_told_of_a_trial_that_a_worker_cannot_hold_and_a_restart_holds_it(tmp_path, sandbox):
    site = install_game(tmp_path, "packaged")
    with server_process(tmp_path / "data", "--workers=1", PYTHONPATH=str(site)) as course:
        course.create("hw", "packaged", entry="upload", games=2)
        (site / "packaged.py").write_text(pick_game("packaged") + "# upgraded\n")
        token = course.entrant("fay")
        trial = send(course, token, picker("packaged"), "hw").json()
        assert trial["verdict"] == "pending"
        for told in (trial["output"], page(course, "/staff").text, page(course, "/health").text):
            assert "a worker has other code for the game packaged" in told
    with server_process(tmp_path / "data", "--workers=1", PYTHONPATH=str(site)) as course:
        until(lambda: course.get("/competitions/hw/submissions/1", token)["verdict"] == "accepted")
        assert page(course, "/health").status_code == 200


def test_the_staff_page_names_a_listed_file_that_fails(lab):
    assert "broken.py:2" in page(lab, "/staff").text
