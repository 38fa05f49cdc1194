"""Matrix games at the command line."""

import re

from tests.agent_sdk.games.matrix.matches import LOPSIDED, saved
from tests.support.servers import ADMIN_TOKEN

COACHED = """\
from agent_sdk import MatrixAgent
class Coached(MatrixAgent):
    needs_moves = {}
    def get_action(self):
        return 1
"""
HIDDEN = "needs to see the other players' moves"


def test_two_agents_get_the_match_report_the_outcomes_and_a_chart(terminal):
    saved(terminal.folder, COACHED.format(False), "mine.py")
    out = terminal.run("simulate mine.py constant --game kota --games 2 --plot moves.png").out
    assert re.search(r"Coached \(player 1\) +600 +25.00 +100.00 +75.00 +home: 0.0%, coaching: 100.0%", out)
    assert "The house takes 7,500.00 a match" in out
    assert re.search(r"Coached v constant +\(coaching, home\) +2 +100.00", out)
    assert (terminal.folder / "moves.png").read_bytes().startswith(b"\x89PNG")


def test_more_agents_get_who_scored_what_against_whom(terminal):
    saved(terminal.folder, COACHED.format(False), "mine.py")
    against = terminal.run("simulate mine.py constant grim --game kota --set rounds=10 --json").json["against"]
    assert against["agents"] == ["Coached", "constant", "grim"]
    assert against["scores"] == [[None, 75, 30], [0, None, 50], [22.5, 50, None]]


def test_game_show(terminal):
    saved(terminal.folder, LOPSIDED)
    game = terminal.run("game show game.txt --json").json
    assert game["payoffs"] == [[[11, 12, 13], [14, 15, 16]], [[21, 22, 23], [24, 25, 26]]]
    assert game["costs"] == [[1, 2], [3, 4, 5]]
    saved(terminal.folder, "2 2\n1 2 3")
    assert "game.txt:2: a 2 x 2 game needs 8 numbers" in terminal.run("game show game.txt", code=2).err


def test_the_starter_passes_its_test_in_a_game_of_three(terminal):
    terminal.run("new lemonade mine.py")
    standings = terminal.run("test mine.py --game lemonade --games 2 --set rounds=5 --json").json["standings"]
    assert [(row["games"], row["faults"]) for row in standings if not row["bot"]] == [(2, 0)]


def test_a_competition_outlives_its_game_file(terminal, course):
    file = saved(terminal.folder, "2 2  0 0 9 9  0 9 0 9  0 2  0 2")
    create = "admin competition create c --game game.txt --schedule none --set rounds=5 --set information=payoff"
    terminal.run(create, ARENA_ADMIN_TOKEN=ADMIN_TOKEN)
    file.unlink()
    token = course.entrant("ada")
    saved(terminal.folder, COACHED.format(True), "sighted.py")
    assert HIDDEN in terminal.run("play sighted.py", code=2, ARENA_TOKEN=token).err
    saved(terminal.folder, COACHED.format(False), "mine.py")
    terminal.start("play mine.py", ARENA_TOKEN=token).says("is connected")
    assert [(row["mean"], row["faults"]) for row in course.run()["standings"] if not row["bot"]] == [(7, 0)]


def test_an_agent_that_needs_moves_is_refused(terminal):
    for command in ("simulate", "test"):
        assert HIDDEN in terminal.run(f"{command} tit-for-tat --game kota --set information=payoff", code=2).err
