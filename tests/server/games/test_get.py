"""A student who has only the server's address and a token."""

import json
from contextlib import contextmanager

import pytest

from agent_sdk.core.errors import ArenaError
from server.cli.terminal.course_game import local_file
from server.wire.materials import in_base64
from tests.server.cli.terminal import Terminal
from tests.server.games.written import page, pick_game, picker
from tests.support.servers import ADMIN_TOKEN, server_process

STARTER = picker("pick")
# With a second game in the file, and without the `tell` that fails.
GAME = pick_game("pick").partition("    @classmethod")[0] + "\nclass Other(Pick):\n    id = 'other'\n"
FIXED = GAME.replace("(2 if self.settings.double else 1)", "10")
TRAP = "open('ran', 'w').close()\n"


@contextmanager
def serving(folder, code, port=0):
    (folder / "pick.py").write_text(code)
    with server_process(folder / "data", "--workers=1", port=port, ARENA_GAMES=str(folder / "pick.py")) as course:
        yield course


@pytest.fixture(scope="module")
def school(tmp_path_factory, sandbox):
    folder = tmp_path_factory.mktemp("school")
    with serving(folder, GAME) as course:
        course.create("c", "pick", entry="upload", games=2)
        course.call("PATCH", "/competitions/c/materials", json={"starter": STARTER, "handout": "# Lab 5\n"})
        course.ann = course.entrant("ann")
        yield course


@pytest.fixture
def ann(tmp_path, school):
    with Terminal(tmp_path, school.url, ARENA_TOKEN=school.ann) as terminal:
        yield terminal


def statuses(output):
    return {each["file"]: each["status"] for each in output.json["files"]}


def mean(terminal):
    standings = terminal.run("simulate my_agent.py --competition c --games 1 --json").json["standings"]
    return next(row["mean"] for row in standings if row["name"] == "three")


def test_from_an_empty_folder_to_a_replay(school, ann):
    assert "run `arena get c`" in ann.run("simulate one --competition c", code=2).err
    assert ann.files() == []
    told = ann.run("get c").out
    assert all(f"Wrote {name}" in told for name in ("pick.py", "my_agent.py", "handout.md"))
    written = {file.name: file.read_text() for file in ann.folder.iterdir()}
    assert written == {"pick.py": GAME, "my_agent.py": STARTER, "handout.md": "# Lab 5\n"}
    assert set(statuses(ann.run("get --json")).values()) == {"current"}

    ann.run("test my_agent.py --competition c --games 1 --save games")
    assert ann.run("replay games/game-0001.json --verify --json").json["verified"]
    assert "Sending 1 file to c: my_agent.py" in ann.run("submit my_agent.py").err
    game = school.get(f"/runs/{school.run()['id']}/games", school.ann)[0]["id"]
    assert "exactly as on record" in ann.run(f"replay {game} --agent my_agent.py").out
    ann.run("new --competition c again.py")
    assert (ann.folder / "again.py").read_text() == STARTER
    assert page(school, "/competitions/c/materials/game", school.ann).text == GAME


def test_other_files_are_neither_run_nor_lost(ann):
    mine = {"pick.py": TRAP, "my_agent.py": "# mine", "handout.md": "my notes", "pick.py.old": "older"}
    for name, text in mine.items():
        (ann.folder / name).write_text(text)
    for command in ("simulate one", "test one", "play one", "replay 1"):
        assert "it wasn't run; run `arena get c`" in ann.run(f"{command} --competition c", code=2).err
    refused = ann.run("get c", code=1).out
    assert "arena get c --replace" in refused
    mine["handout_new.md"] = "# Lab 5\n"
    assert {file.name: file.read_text() for file in ann.folder.iterdir()} == mine
    assert "is now pick.py.old2" in ann.run("get c --replace").out
    assert {file.name: file.read_text() for file in ann.folder.iterdir()} == mine | {
        "pick.py": GAME,
        "pick.py.old2": TRAP,
    }


def test_windows_line_ends_are_the_same_game(ann):
    (ann.folder / "pick.py").write_bytes(GAME.replace("\n", "\r\n").encode())
    (ann.folder / "my_agent.py").write_text(STARTER)
    assert mean(ann) == 3


def test_a_fix_in_mid_lab(tmp_path, sandbox):
    with Terminal(tmp_path / "ann", "") as ann:
        with serving(tmp_path, GAME) as course:
            course.create("c", "pick", entry="upload", games=2)
            course.create("live", "pick")
            course.call("PATCH", "/competitions/c/materials", json={"starter": STARTER})
            ann.run(f"login {course.url} --token", token := course.entrant("ann"))
            (tmp_path / "pick.py").write_text(FIXED)  # which the server plays only after a restart
            ann.run("get c")
            assert mean(ann) == 3
            playing = ann.start("play my_agent.py --competition live")
            playing.says("is connected")
        with serving(tmp_path, FIXED, course.port) as course:
            assert "run `arena get live`" in playing.ends(2).err
            stale = "pick.py differs from the code that c plays now; run `arena get c`"
            assert f"Warning: {stale}" in ann.run("submit my_agent.py --competition c").err
            game = course.get(f"/runs/{course.run()['id']}/games", token)[0]["id"]
            for command in ("simulate my_agent.py --competition c", f"replay {game}"):
                refused = ann.run(command, code=2).err
                assert stale in refused and "As in" not in refused
            listed = ann.run("simulate one --competition c", code=2, ARENA_GAMES="pick.py").err
            assert stale in listed
            assert statuses(ann.run("get c --json")) == {"pick.py": "updated", "my_agent.py": "current"}
            assert (ann.folder / "pick.py.old").read_text() == GAME
            assert mean(ann) == 30
            ann.run(f"replay {game}")


def test_a_package_is_named_and_compared_but_not_sent(tmp_path, lab):
    lab.create("boxed", "packaged")
    assert lab.request("GET", "/competitions/boxed/materials/game").status_code == 404
    with Terminal(tmp_path, lab.url, ARENA_TOKEN=ADMIN_TOKEN) as ann:
        assert "ask the staff for the package packaged" in ann.run("get boxed").out
        assert ann.files() == []
        ann.run("simulate one --competition boxed --games 1 --json", PYTHONPATH=str(lab.folder / "site"))
        (ann.folder / "packaged.py").write_text(pick_game("packaged") + "# older")
        assert "differs" in ann.run("simulate one --competition boxed --game packaged.py", code=2).err


def test_a_secret_table_stays_on_the_server(tmp_path, course):
    table = 'options = ["hush", "shout"]\npayoffs = [[[7331, 1], [2, 3]], [[4, 5], [6, 7]]]\n'
    course.create("c", "secret.toml", game_file=table)
    token = course.entrant("ann")
    with Terminal(tmp_path / "ann", course.url, ARENA_TOKEN=token) as ann:
        assert statuses(ann.run("get c --json")) == {"my_agent.py": "written"}
    assert "7331" not in json.dumps(course.get("/competitions/c/materials", token))
    assert course.request("GET", "/competitions/c/materials/game", token).status_code == 404


@pytest.mark.parametrize(
    "name",
    ["../up.py", "/tmp/x.py", "a\\b.py", "C:x.py", ".bashrc", "x.pth", "x.py\n", "json.py", "NUL.py", "conftest.py"],
)
def test_a_servers_file_name_is_not_trusted(name):
    with pytest.raises(ArenaError, match="isn't a safe name"):
        local_file(name)


def test_a_second_lab_is_written_beside_the_first_and_a_changed_handout_is_offered(tmp_path, course):
    def attach(name, handout, data):
        change = {"handout": handout, "handout_files": in_base64({"data/p.csv": data})}
        course.call("PATCH", f"/competitions/{name}/materials", json=change)

    course.create("one", "rps"), course.create("lab-2", "adx-one-day")
    attach("one", "First", b"1"), attach("lab-2", "[Data](./data/p.csv) [x](x.csv)", b"2")
    with Terminal(tmp_path / "ann", course.url, ARENA_TOKEN=course.entrant("ann")) as ann:
        ann.run("get one")
        assert "arena test my_agent_lab_2.py --competition lab-2" in ann.run("get lab-2").out
        assert "OneDayAgent" in (ann.folder / "my_agent_lab_2.py").read_text()
        assert [(ann.folder / name).read_text() for name in ("data/p.csv", "data/p_lab_2.csv")] == ["1", "2"]
        assert (ann.folder / "handout_lab_2.md").read_text() == "[Data](data/p_lab_2.csv) [x](x.csv)"
        (ann.folder / "handout.md").write_text("First, with my notes")
        assert "handout_new.md" not in statuses(ann.run("get one --json"))
        attach("one", "First, corrected", b"1")
        assert statuses(ann.run("get one --json")) == {
            "my_agent.py": "current",
            "handout.md": "kept",
            "handout_new.md": "written",
            "data/p.csv": "current",
        }
        assert (ann.folder / "handout_new.md").read_text() == "First, corrected"
