"""What a student does with no course's server."""

import re

import pytest


def test_the_starter_plays_and_leaves_nothing_behind(terminal):
    assert "arena test my_agent.py" in terminal.run("new adx-two-day").out
    starter = terminal.folder / "my_agent.py"
    starter.write_text(edited := starter.read_text() + "# my notes\n")
    assert "already exists" in terminal.run("new adx-one-day", code=2).err
    assert starter.read_text() == edited

    # A TA's shell may point to the course's database.
    done = terminal.run("test my_agent.py", ARENA_DATABASE_URL=f"sqlite:///{terminal.folder / 'course.db'}")
    assert (done.out.count("my-agent (you)"), done.out.count("(bot)")) == (1, 9)
    assert re.search(r"Campaign +Budget +Impressions / reach +Cost +Quality +Profit", done.out)
    days = re.findall(r"^ +(\d) +(\d) +[A-Z_]+ ", done.out, re.MULTILINE)
    assert days == [(game, day) for game in "12345" for day in "12"]
    assert not done.left_a_process()
    assert terminal.files() == ["my_agent.py"]


def test_test_and_simulate_agree_and_prints_stay_out_of_the_json(terminal):
    terminal.write("noisy", "print('from print'); os.write(1, b'from a descriptor')")
    with (terminal.folder / "noisy.py").open("a") as file:
        file.write("print('from the import')\n")
    options = "noisy.py --seed 7 --games 4 --set reserve=0.1 --json"
    over_http, in_process = terminal.run(f"test {options}"), terminal.run(f"simulate {options} --dealing independent")

    def rows(command):
        return [{key: value for key, value in row.items() if key != "id"} for row in command.json["standings"]]

    assert rows(over_http) == rows(in_process)
    [mine] = [row for row in over_http.json["standings"] if row["id"] == over_http.json["id"]]
    assert (mine["name"], mine["games"], mine["faults"]) == ("noisy", 4, 0)
    assert mine["mean"] == pytest.approx(sum(game["score"] for game in over_http.json["games"]) / 4)
    assert mine["mean"] != 0
    for command in (over_http, in_process):
        assert command.err.count("from print") == command.err.count("from a descriptor") == 8
        assert "from the import" in command.err


def test_the_class_implies_the_game_and_equal_names_stay_apart(terminal):
    terminal.run("new adx-one-day mine/agent.py")
    result = terminal.run("simulate mine mine/agent.py:MyAgent truthful --games 11 --json").json
    assert (result["game"], result["dealing"]) == ("adx-one-day", "duplicate")
    assert sorted(row["name"] for row in result["standings"] if not row["bot"]) == ["my-agent", "my-agent", "truthful"]
    assert [row["games"] for row in result["standings"]] == [20] * 10  # two deals of ten hands


def test_the_demo(terminal):
    done = terminal.run("demo --seed 1 --json")
    standings = done.json["standings"]
    assert done.json["run"]["status"] == "finished"
    assert [(row["games"], row["faults"]) for row in standings] == [(100, 0)] * 10
    assert len({row["name"] for row in standings}) == 10
    assert all(row["mean"] > 0 for row in standings)  # no student would hand in an agent that loses money
    assert not done.left_a_process()
    assert terminal.files() == []


def test_games_are_listed_and_shown(terminal):
    assert {"adx-one-day", "adx-two-day"} <= {game["id"] for game in terminal.run("game list --json").json["games"]}
    shown = terminal.run("game show adx-two-day --set players=4").out
    assert "adx-two-day: 4 players" in shown
    assert "Subclass TwoDaysTwoCampaignsAgent" in shown


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("game show adx-two-days", "did you mean adx-two-day"),
        ("test missing.py", "missing.py"),
        ("simulate truthfull", "did you mean truthful"),
        ("simulate truthful --set reserve=-1", "reserve"),
        ("simulate truthful --set reserve", "KEY=VALUE"),
        ("simulate truthful --games 0", "--games"),
        ("simulate mine.py --game adx-one-day", "needs a subclass of OneDayAgent"),
    ],
)
def test_wrong_usage_exits_with_2_and_one_json_error(terminal, line, cause):
    terminal.write("mine")
    done = terminal.run(f"{line} --json", code=2)
    assert cause in done.err
    assert done.json["error"]["code"] == "usage"
    assert cause in done.json["error"]["message"]
    assert "Traceback" not in done.err


def test_each_agent_runs_in_its_own_folder_as_on_the_server(terminal):
    for name in ("one", "two"):
        (terminal.folder / name).mkdir()
        (terminal.folder / name / "who.txt").write_text(name)
        check = f"assert Path('who.txt').read_text() == {name!r}"
        terminal.write(f"{name}/agent", check)
        with (terminal.folder / name / "agent.py").open("a") as file:
            file.write(f"from pathlib import Path\n{check}\n")
    terminal.run("simulate one two --games 2 --save games")
    assert "exactly as on record" in terminal.run("replay games/game-0001.json --agent one").out
    standings = terminal.run("test one --against two --games 2 --set players=3 --json").json["standings"]
    assert [row["faults"] for row in standings] == [0, 0, 0]


def test_a_narrow_terminal_breaks_no_name_or_number(terminal):
    narrow = {"TTY_COMPATIBLE": "1", "COLUMNS": "80", "TERM": "xterm"}
    out = terminal.run("test truthful --seed 1", **narrow).out
    games = re.sub(r"\x1b\[[\d;]*m", "", out[out.index("Your games") :])
    words = set(re.findall(r"[A-Z]{2,}", games))
    assert "INCOME" in words
    assert words <= {"MALE", "FEMALE", "YOUNG", "OLD", "LOW", "HIGH", "INCOME"}
    assert re.search(r"^ +\d +\d +[A-Z_]+_ ", games, re.MULTILINE)
    assert "..." not in terminal.run("--help", **narrow).out.partition("Commands:")[2]
