"""Matches that end at a hidden round."""

from collections import defaultdict

import pytest
from matplotlib.figure import Figure

from agent_sdk import simulate
from agent_sdk.games.registry import open_game
from agent_sdk.referee.replay import verify
from agent_sdk.referee.table import Table
from sample_agents import Constant, RandomPlayer

HIDDEN = {"rounds": 11, "hidden_end": True}
LENGTHS = {9, 10, 11}  # four fifths of 11 is 8.8


@pytest.mark.parametrize(
    ("game", "dealing"), [("rps", "duplicate"), ("battle-of-the-moods", "independent"), ("lemonade", "duplicate")]
)
def test_all_matches_of_a_pass_have_one_length(game, dealing):
    results = simulate(game, [RandomPlayer] * 3, games=45, seed=1, settings=HIDDEN, dealing=dealing)
    by_pass = defaultdict(set)
    for row in results.rows():
        by_pass[row["deal"]].add(len(results.records[row["game"]].actions))
    assert {tuple(lengths) for lengths in by_pass.values()} == {(length,) for length in LENGTHS}
    assert len({record.seed for record in results.records}) == len(by_pass) * (6 if dealing == "independent" else 1)
    assert [verify(record) for record in results.records[::10]] == [None] * len(results.records[::10])


@pytest.mark.parametrize("game", ["rps", "battle-of-the-moods"])
def test_a_match_looks_like_a_whole_one_until_it_ends(game):
    def shown(settings, seed):
        table, seen = Table(open_game(game, settings), str(seed)), []
        while table.to_move:
            seen.append(list(map(table.plain, table.to_move.values())))
            table.play({0: 0, 1: 1})
        return seen

    matches = [(shown(HIDDEN, seed), shown({"rounds": 11}, seed)) for seed in range(12)]
    assert {len(hidden) for hidden, _ in matches} == LENGTHS
    assert all(hidden == whole[: len(hidden)] and len(whole) == 11 for hidden, whole in matches)


def test_scores_and_the_report_count_the_rounds_that_were_played():
    game = open_game("prisoners-dilemma", HIDDEN | {"rounds": 50})
    (record,) = simulate(game.id, [Constant] * 2, seed=3, settings=game.terms.settings, fixed_seats=True).records
    assert len(record.actions) < 50
    assert record.scores == [3, 3]
    digest = game.digest(["a", "b"])
    digest.add((0, 1), record.outcomes)
    assert [player["rounds"] for player in digest.account().data["players"]] == [len(record.actions)] * 2
    digest.draw(figure := Figure())
    assert list(figure.axes[0].lines[0].get_ydata()).count(100) == len(record.actions)


def test_while_it_is_off_the_terms_are_those_of_stored_competitions():
    stored = {"rounds": 300, "information": "actions", "noise": 0.0}
    assert open_game("rps", {"hidden_end": "false"}).terms.settings == stored
    assert open_game("rps", {"hidden_end": "true"}).terms.settings == stored | {"hidden_end": True}
