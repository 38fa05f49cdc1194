"""Saving, replaying and comparing from the terminal."""

import json

from tests.support.servers import ADMIN_TOKEN
from tests.support.uploads import create, mark, needs_sandbox, send, source


def test_a_saved_game_is_told_drawn_and_verified(terminal):
    terminal.write("mine", "if day == 2: return TwoDaysBidBundle(2, id, 0, [])")
    assert "no bids at all" in terminal.run("test mine.py --games 1 --seed 1 --set players=3 --save games").out
    told = terminal.run("replay games/game-0001.json --verify --agent mine.py --plot game.png").out
    for text in ("mine (this seat)", "Day 2: no bids at all", "give the stored scores", "exactly as on record"):
        assert text in told
    assert (terminal.folder / "game.png").read_bytes().startswith(b"\x89PNG")

    record = json.loads((terminal.folder / "games/game-0001.json").read_text())
    record["scores"][0] += 1
    (terminal.folder / "changed.json").write_text(json.dumps(record))
    assert terminal.run("replay changed.json --verify --json", code=1).json["verified"] is False
    record["outcomes"]["days"][0]["seats"][record["own_seat"]]["bids"][0]["prices"] = [[0]]
    (terminal.folder / "changed.json").write_text(json.dumps(record))
    assert "changed.json is damaged" in terminal.run("replay changed.json --plot game.png", code=2).err


@needs_sandbox
def test_a_crash_on_the_server_happens_again_under_the_debugger(terminal, course):
    create(course, games=3)
    ann, bo = course.entrant("ann"), course.entrant("bo")
    code = source("mine", "if marked: raise ValueError(bid, AT_IMPORT, random.random())")
    code += "import random\nAT_IMPORT = random.random()\n"
    (terminal.folder / "agent.py").write_text(code)
    assert send(course, ann, code).json()["verdict"] == "accepted"
    mark(course)
    game = course.get(f"/runs/{course.run()['id']}/games", ann)[0]["id"]

    done = terminal.run(f"replay {game} --agent agent.py --pdb --json", code=1, stdin="p bid * 2\n", ARENA_TOKEN=ann)
    [there], [here] = done.json["faults"], done.json["agent"]["faults"]
    assert here["message"] == there["message"]
    assert f"(Pdb) {float(there['message'].split('(')[1].split(',')[0]) * 2}" in done.err
    assert "seed" not in done.json
    assert "only instructors" in terminal.run(f"replay {game} --verify", code=1, ARENA_TOKEN=ann).err
    assert terminal.run(f"replay {game} --json", code=1, ARENA_TOKEN=bo).json.keys() == {"error"}
    assert terminal.run(f"replay {game} --verify --json", ARENA_ADMIN_TOKEN=ADMIN_TOKEN).json["verified"]


def test_play_saves_the_seats_own_views(terminal, course):
    course.create(games=2, settings={"players": 3})
    terminal.write("mine")
    playing = terminal.start("play mine.py --save games", ARENA_TOKEN=course.entrant("ann"))
    playing.says("is connected")
    course.run()
    playing.says("Saved 2 records")
    assert terminal.run("replay games/game-0002.json --agent mine.py --json").json["agent"]["same"]


def test_compare(terminal):
    terminal.write("mine", "import random; bid = random.random()")
    terminal.write("idle", "return TwoDaysBidBundle(day, id, 0, [])")
    options = "--games 6 --seed 1 --set players=3"
    same = terminal.run(f"compare mine.py mine.py {options} --against truthful --save games --json").json
    assert (same["difference"], same["margin"], same["verdict"]) == (0, 0, "too close to call")
    records = [json.loads(path.read_text()) for path in (terminal.folder / "games").iterdir()]
    assert [(each["agents"][each["own_seat"]], "truthful" in each["agents"]) for each in records] == [
        ("mine", True)
    ] * 12
    assert "Verdict: truthful is better" in terminal.run("compare idle.py truthful --games 100 --seed 1").out
    wrong = terminal.run("compare tit-for-tat mine.py --game rps --save none", code=2)
    assert "mine.py" in wrong.err
    assert not list(terminal.folder.glob("none/*"))
