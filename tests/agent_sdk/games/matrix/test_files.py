"""The three formats of game file."""

import re

import pytest

from agent_sdk import UsageError
from agent_sdk.games.registry import open_game
from tests.agent_sdk.games.matrix.matches import saved

PAYOFFS = [[[1, -2, 3], [4, 0.5, 0]], [[7, 8, -9], [10, 11, 0]]]
PLAIN = "2 3 // counts\n1 -2 3\n4 0.5 0\n7 8 -9\n10 11 0\n"
TOML = """\
title = "Small"
options = [["up", "down"], ["l", "m", "r"]]
payoffs = [[[1, 7], [-2, 8], [3, -9]],
           [[4, 10], [0.5, 11], [0, 0]]]
"""
HEAD = 'NFG 1 R "Small" { "A" "B" }\n'
LISTED = HEAD + "{ 2 3 }\n1 7 4 10 -2 8 1/2 11 3 -9 0 0\n"
NAMED = 'NFG 1 D "A \\"small\\" one" { "A" "B" }\n{ { "up" "down" } { "l" "m" "r" } }\n"a comment"\n'
OUTCOMES = NAMED + '{ { "" 4, 10 } { "b" 1 7 } { "" -2, 8 } { "" .5, 11 } { "" 3, -9 } }\n2 1 3 4 5 0\n'
FILES = {
    "plain.txt": PLAIN,
    "small.toml": TOML,
    "listed.nfg": LISTED,
    "named.nfg": NAMED + LISTED.splitlines()[-1],
    "outcomes.nfg": OUTCOMES,
}
HABITS = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "blank lines": lambda text: "\n" + text.replace("\n", " \n\n"),
    "typographic minus": lambda text: text.replace("-", "\u2212"),
}


def read(folder, name, text):
    return open_game(saved(folder, text, name)).definition()


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("name", FILES)
def test_every_format_reads_to_the_same_game(tmp_path, name, habit):
    game = read(tmp_path, name, HABITS[habit](FILES[name]))
    assert (game["payoffs"], game["costs"]) == (PAYOFFS, [[0, 0], [0, 0, 0]])


def test_names_titles_and_costs(tmp_path):
    game = read(tmp_path, "g.nfg", OUTCOMES)
    assert (game["title"], game["options"]) == ('A "small" one', [["up", "down"], ["l", "m", "r"]])
    costs = [[1, 2], [3, 4, 5]]
    assert read(tmp_path, "g.toml", f"{TOML}costs = {costs}")["costs"] == costs
    game = read(tmp_path, "g.txt", f"My game\n{PLAIN}1 2\n3 4 5")
    assert (game["title"], game["options"], game["costs"]) == ("My game", [["0", "1"], ["0", "1", "2"]], costs)


ERRORS = [
    ("g.txt", "", 1, "expected 2 numbers"),
    ("g.txt", PLAIN.removesuffix(" 0\n"), 5, "needs 12 numbers after its counts, or 17 with costs; found 11"),
    ("g.txt", PLAIN + "1 2 3 4 5\n6 7", 7, "or 17 with costs; found 19"),
    ("g.txt", PLAIN.replace("0.5", "half"), 3, "'half' is not a finite number"),
    ("g.txt", PLAIN.replace("0.5", "NaN"), 3, "'NaN' is not a finite number"),
    ("g.txt", PLAIN.replace("0.5", "1e999"), 3, "not a finite number"),
    ("g.txt", PLAIN.replace("0.5", "0,5"), 3, "write decimals with a point"),
    ("g.txt", PLAIN.replace("0.5", "1/0"), 3, "divides by zero"),
    ("g.txt", "2.5 2", 1, "not a count of options"),
    ("g.txt", "\n1000000000 1000000000\n1", 2, "the limit is 1,000,000 cells"),
    ("g.txt", "1000 1000\n1", 2, "needs 2,000,000 numbers"),
    ("g.toml", TOML.replace("[3, -9]", "[3]"), 3, "expected a list of 2 in payoffs[0][2], and found 1"),
    ("g.toml", TOML.replace("-9", "nan"), 3, "not a finite number"),
    ("g.toml", TOML.replace("-9", "true"), 3, "not a number"),
    ("g.toml", TOML.replace("0.5", "half"), 4, "not valid TOML"),
    ("g.toml", TOML + "cost = [1, 2]", 5, "there is no key 'cost'"),
    ("g.toml", TOML + "costs = [1, 2]", 5, "expected a list of 3 in costs, and found 2"),
    ("g.toml", TOML.replace('"down"', '"up"'), 2, "a name of its own"),
    ("g.toml", f"options = {[list('abcdefghij')] * 7}\npayoffs = []", 1, "too large"),
    ("g.nfg", LISTED.replace("NFG", "EFG"), 1, "expected the header NFG 1 R"),
    ("g.nfg", LISTED.removesuffix(" 0\n"), 3, "expected 12 payoffs, and found 11"),
    ("g.nfg", LISTED + "5 6", 4, "expected 12 payoffs, and found 14"),
    ("g.nfg", LISTED.replace("1/2", "nan"), 3, "not a finite number"),
    ("g.nfg", HEAD + "{ 2 3 4 }", 2, "strategies for 2 players, and found them for 3"),
    ("g.nfg", HEAD + "{ 99999999 99999999 }", 2, "too large"),
    ("g.nfg", OUTCOMES.replace("5 0\n", "6 0"), 5, "there is no outcome '6'"),
    ("g.nfg", OUTCOMES.replace("4, 10", "4"), 4, "expected 2 payoffs in an outcome, and found 1"),
]


@pytest.mark.parametrize(("name", "text", "line", "cause"), ERRORS, ids=[f"{e[0]} {e[3]}" for e in ERRORS])
def test_an_error_gives_the_line_and_the_cause(tmp_path, name, text, line, cause):
    with pytest.raises(UsageError) as error:
        read(tmp_path, name, text)
    assert str(error.value).startswith(f"{name}:{line}: ")
    assert cause in str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        "2 2\n3, 3   0, 5\n5, 0   1, 1\n",
        "2 2  3, 3  0, 5  5, 0  1, 1",
        "2 2\n3,3 0,5\n5,0 1,1\n",
        "2 2\n(3, 3) (0, 5)\n(5, 0) (1, 1)\n",
        "2 2\n3 3, 0 5 // up\n5 0, 1 1\n",
        '2,2\r\n"3, 3","0, 5"\r\n"5, 0","1, 1"\r\n',
        "2,2,,\n3,3,0,5\n5,0,1,1\n",
    ],
)
def test_cells_are_refused_and_each_way_that_is_shown_reads(tmp_path, text):
    with pytest.raises(UsageError, match="ambiguous") as error:
        read(tmp_path, "g.txt", text)
    cells, toml, tables = re.findall(r"(?:\n    .*)+", str(error.value))
    dilemma = [[[3, 0], [5, 1]], [[3, 5], [0, 1]]]
    assert read(tmp_path, "g.txt", cells)["payoffs"] == read(tmp_path, "g.toml", toml)["payoffs"] == dilemma
    assert read(tmp_path, "g.txt", tables)["payoffs"] == [[[3, 3], [0, 5]], [[5, 0], [1, 1]]]


@pytest.mark.parametrize("text", ["3 2\n" + "1 2 3 4\n" * 3, "2 3\n" + "1 2   3 4   5 6\n" * 2, "2 3\n" + "1 2\n" * 6])
def test_cells_without_commas_are_refused(tmp_path, text):
    with pytest.raises(UsageError, match=r"g\.txt:2: this is ambiguous"):
        read(tmp_path, "g.txt", text)


@pytest.mark.parametrize(
    "text",
    [
        "2 2\n3 0   5 1\n3 5   0 1\n",
        "2 2\n3 0; 5 1\n3 5; 0 1\n",
        "2, 2\n3, 0\n5, 1\n3, 5\n0, 1\n",
        "2, 2, 3, 0, 5, 1, 3, 5, 0, 1",
        ',,\r\n"Dilemma, again",,\r\n2,2,\r\n3,0,"// mine, first"\r\n5,1,\r\n,,\r\n3,5,\r\n0,1,\r\n',
        '"2","2"\n"3","0"\n"5","1"\n"",""\n"3","5"\n"0","1"\n',
        "2.0,2.0\n3.0,0.0\n5.0,1.0\n3.0,5.0\n0.0,1.0\n",
        "2;2;\n3;0;\n5;1;\n;;\n3;5;\n0;1;\n",
    ],
)
def test_two_tables_read_as_typed_or_as_a_spreadsheet_saves_them(tmp_path, text):
    assert read(tmp_path, "g.csv", text)["payoffs"] == [[[3, 0], [5, 1]], [[3, 5], [0, 1]]]
