"""The rules of a match, worked by hand."""

from itertools import product

import numpy as np
import pytest

from agent_sdk import Round, UsageError
from agent_sdk.games.registry import open_game
from tests.agent_sdk.games.matrix.matches import LOPSIDED, THREE, match, saved

HANDS = ["rock", "paper", "scissors"]
NET_GAINS = {
    "kota": (["home", "coaching"], [(50, 50), (0, 75), (75, 0), (25, 25)]),
    "costly-rps": (HANDS, [(-1, -1), (-1, 0), (0, -1), (0, -1), (-1, -1), (-1, 0), (-1, 0), (0, -1), (-1, -1)]),
    "rps": (HANDS, [(0, 0), (-1, 1), (1, -1), (1, -1), (0, 0), (-1, 1), (-1, 1), (1, -1), (0, 0)]),
    "prisoners-dilemma": (["cooperate", "defect"], [(3, 3), (0, 5), (5, 0), (1, 1)]),
    "battle-of-the-sexes": (["compromise", "stubborn"], [(0, 0), (3, 7), (7, 3), (0, 0)]),
    "chicken": (["swerve", "continue"], [(0, 0), (-1, 1), (1, -1), (-5, -5)]),
}


@pytest.mark.parametrize("game", NET_GAINS)
def test_every_cell_of_a_two_player_game(game):
    options, gains = NET_GAINS[game]
    record, (first, second) = match(game, *zip(*product(options, repeat=2), strict=True))
    assert list(first.game.options) == list(second.game.options) == options
    assert [(a.net_gain, b.net_gain) for a, b in zip(first.history, second.history, strict=True)] == gains
    assert record.scores == pytest.approx(np.mean(gains, axis=0))


def test_lemonade():
    spots = [(0, 4, 8), (0, 1, 2), (11, 2, 7), (3, 3, 9), (3, 4, 3), (5, 5, 5)]
    _, agents = match("lemonade", *zip(*spots, strict=True))
    payoffs = [[agent.history[number].payoff for agent in agents] for number in range(len(spots))]
    assert payoffs == [[8, 8, 8], [11, 2, 11], [7, 8, 9], [6, 6, 12], [6, 12, 6], [8, 8, 8]]
    assert (open_game("lemonade").table.payoffs.sum(axis=0) == 24).all()


def test_the_match_report():
    record, _ = match("kota", [1, 1, 1, 0], [0, 0, 1, 0])
    keys = ("rounds", "mean_cost", "mean_payoff", "mean_net_gain", "choices")
    assert [[report[key] for key in keys] for report in record.outcomes["players"]] == [
        [4, 18.75, 75, 56.25, [1, 3]],
        [4, 6.25, 25, 18.75, [3, 1]],
    ]
    assert record.outcomes["house_take"] == 100


def test_each_player_sees_a_lopsided_game_from_its_own_side(tmp_path):
    _, (first, second) = match(saved(tmp_path, LOPSIDED), [1, 0], [2, 1])
    assert (first.game.payoffs, first.game.costs) == (((11, 12, 13), (14, 15, 16)), (1, 2))
    assert (second.game.payoffs, second.game.costs) == (((21, 24), (22, 25), (23, 26)), (3, 4, 5))
    assert second.game.opponents[0].payoffs == ((11, 14), (12, 15), (13, 16))
    assert first.history == first.updates == [Round(1, 16, 2, (2,)), Round(0, 12, 1, (1,))]
    assert second.history == [Round(2, 26, 5, (1,)), Round(1, 22, 4, (0,))]
    assert [each.opponent_action for each in second.history] == [1, 0]


def test_each_of_three_players_comes_first_in_its_own_view(tmp_path):
    _, agents = match(saved(tmp_path, THREE, "three.nfg"), [1], [2], [3])
    rounds = [Round(1, 1123, 0, (2, 3)), Round(2, 2123, 0, (3, 1)), Round(3, 3123, 0, (1, 2))]
    for agent, seen in zip(agents, rounds, strict=True):
        assert agent.history == [seen]
        assert agent.game.payoff(seen.action, *seen.opponent_actions) == seen.payoff
    assert [(len(other.options), other.payoffs[2][3][1]) for other in agents[1].game.opponents] == [
        (4, 3123),
        (2, 1123),
    ]


def test_payoff_information_hides_the_table_and_the_moves():
    _, (first, _) = match("kota", [1], [0], information="payoff")
    assert (first.game.payoffs, first.game.opponents, first.game.costs) == (None, None, (0, 25))
    assert first.history == [Round(1, 100, 25, None)]
    assert first.history[0].opponent_action is None
    with pytest.raises(UsageError, match="hidden"):
        first.game.payoff(0, 0)


def test_noise_replaces_moves_and_the_played_move_is_seen_and_paid_for():
    record, (first, second) = match("kota", [0] * 4000, [0] * 4000, noise=0.4)
    slips = np.array(record.outcomes["moves"])
    assert slips.mean(axis=0) == pytest.approx([0.2, 0.2], abs=0.025)  # half the replacements are home again
    assert slips.all(axis=1).mean() == pytest.approx(0.04, abs=0.012)
    assert [each.cost for each in first.history] == [25 * each.opponent_action for each in second.history]
    assert record.faults == []


@pytest.mark.parametrize("bad", [2, -1, 0.5, 1.0, True, np.True_, None, "Home", "", [0], float("nan"), 10**30], ids=str)
def test_a_bad_option_scores_the_worst_net_gain_for_one_round(bad):
    record, (_, second) = match("chicken", [0, bad, 1], [0, 0, 0])
    assert [(fault.seat, fault.kind) for fault in record.faults] == [(0, "invalid")]
    assert "from 0 to 1, or its name (swerve, continue)" in record.faults[0].message
    assert record.scores[0] == pytest.approx((0 - 5 + 1) / 3)
    assert second.history[1].payoff == -second.history[1].opponent_action


@pytest.mark.parametrize("good", [np.int64(1), np.uint8(1), "coaching", np.str_("coaching")], ids=repr)
def test_numpy_integers_and_names_are_options(good):
    record, _ = match("kota", [good], [0])
    assert (record.scores, record.faults) == ([75, 0], [])


def test_after_a_crash_the_seat_plays_at_random_and_scores_its_worst(tmp_path):
    record, (first, _) = match(saved(tmp_path, LOPSIDED), [0] * 900, [2, ValueError("oops")])
    assert [(fault.seat, fault.kind) for fault in record.faults] == [(1, "exception")]
    assert record.scores[1] == pytest.approx(21 - 3)  # 23 - 5 in the first round is the same
    assert np.bincount([each.opponent_action for each in first.history]) == pytest.approx([300] * 3, abs=45)
    assert record.scores[0] == pytest.approx(12 - 1, abs=0.1)


@pytest.mark.parametrize(("key", "value"), [("rounds", 0), ("noise", 1.5), ("noise", "nan"), ("information", "all")])
def test_a_bad_setting_is_named(key, value):
    with pytest.raises(UsageError, match=key):
        open_game("kota", {key: value})
