"""What `arena game show` finds, against games solved by hand."""

import sys

import numpy as np
import pytest

from agent_sdk.games.matrix.analysis import analyse
from agent_sdk.games.matrix.library import builtin_table
from agent_sdk.games.matrix.payoffs import PayoffTable


def two_player(first, second):
    return PayoffTable.make("", np.array([first, second], dtype=float))


def findings(table):
    return "\n".join(analyse(table).sections[-1].notes)


def assert_equilibria(table, expected):
    found = [first + second for first, second in analyse(table).data["mixed_equilibria"]]
    assert sorted(np.round(found, 6).tolist()) == sorted(np.round(expected, 6).tolist())


@pytest.mark.parametrize(
    ("game", "dominant", "pure", "best"),
    [
        ("kota", [1, 1], [[1, 1]], [[0, 0]]),
        ("prisoners-dilemma", [1, 1], [[1, 1]], [[0, 0]]),
        ("chicken", [], [[0, 1], [1, 0]], [[0, 0], [0, 1], [1, 0]]),
        ("battle-of-the-sexes", [], [[0, 1], [1, 0]], [[0, 1], [1, 0]]),
        ("costly-rps", [], [], [[0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1]]),
    ],
)
def test_pure_findings(game, dominant, pure, best):
    data = analyse(builtin_table(game)).data
    assert [each["option"] for each in data["dominant_options"] if each["strictly"]] == dominant
    assert (data["pure_equilibria"], data["best_joint_outcomes"]) == (pure, best)


def test_lemonade_sellers_rest_when_no_gap_is_over_half_the_circle():
    pure = analyse(builtin_table("lemonade")).data["pure_equilibria"]
    assert [0, 4, 8] in pure
    assert [0, 1, 6] in pure
    assert [0, 1, 5] not in pure


@pytest.mark.parametrize(
    ("game", "equilibria"),
    [
        ("kota", [[0, 1, 0, 1]]),
        ("rps", [[1 / 3] * 6]),
        ("costly-rps", [[1 / 3] * 6]),
        ("chicken", [[1, 0, 0, 1], [0, 1, 1, 0], [0.8, 0.2, 0.8, 0.2]]),
        ("battle-of-the-sexes", [[1, 0, 0, 1], [0, 1, 1, 0], [0.3, 0.7, 0.3, 0.7]]),
    ],
)
def test_mixed_equilibria(game, equilibria):
    assert_equilibria(builtin_table(game), equilibria)
    assert "degenerate" not in findings(builtin_table(game))


@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_a_lopsided_game_at_any_scale(scale):
    table = two_player(scale * np.array([[3, 3], [2, 5], [0, 6]]), scale * np.array([[3, 2], [2, 6], [3, 1]]))
    assert_equilibria(table, [[1, 0, 0, 1, 0], [0.8, 0.2, 0, 2 / 3, 1 / 3], [0, 1 / 3, 2 / 3, 1 / 3, 2 / 3]])


def test_random_games_have_an_odd_number_of_true_equilibria():
    rng = np.random.default_rng(1)
    for _ in range(60):
        first, second = rng.normal(size=(2, 4, 4))
        found = analyse(two_player(first, second)).data["mixed_equilibria"]
        assert len(found) % 2 == 1
        for x, y in found:
            assert x @ first @ y == pytest.approx(max(first @ y))
            assert x @ second @ y == pytest.approx(max(x @ second))


def test_a_degenerate_game_says_that_it_may_have_more():
    weak = two_player([[1, 0], [0, 0]], [[1, 0], [0, 0]])
    assert_equilibria(weak, [[1, 0, 1, 0], [0, 1, 0, 1]])
    assert "0 for player 1 (weakly)" in findings(weak)
    assert "may have more" in findings(weak)
    assert "may have more" in findings(two_player(np.zeros((2, 2)), np.zeros((2, 2))))
    # No pure option has two best replies here, but an even mix has three.
    assert "may have more" in findings(two_player([[2, 0], [0, 2], [1, 1]], [[0, 1], [1, 0], [2, 3]]))


def test_a_player_with_one_option():
    assert_equilibria(two_player([[1, 2, 3]], [[4, 6, 5]]), [[1, 0, 1, 0]])


def test_small_whole_payoffs_with_ties_lose_no_pure_equilibrium():
    rng = np.random.default_rng(2)
    for _ in range(60):
        first, second = rng.integers(3, size=(2, *rng.integers(1, 5, size=2)))
        data = analyse(two_player(first, second)).data
        found = data["mixed_equilibria"]
        assert sorted([x.index(1), y.index(1)] for x, y in found if 1 in x and 1 in y) == data["pure_equilibria"]
        assert found
        for x, y in found:
            assert x @ first @ y == pytest.approx(max(first @ y), abs=1e-8)
            assert x @ second @ y == pytest.approx(max(x @ second), abs=1e-8)


def test_without_nashpy_the_rest_is_still_found(monkeypatch):
    monkeypatch.setitem(sys.modules, "nashpy", None)
    assert "need the extra `analysis`" in findings(builtin_table("chicken"))
    assert "(swerve, continue), (continue, swerve)" in findings(builtin_table("chicken"))


def test_a_large_game_is_not_searched():
    assert "not looked for" in findings(two_player(np.eye(9), np.eye(9)))
