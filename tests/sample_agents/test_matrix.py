"""The matrix sample agents, and the known results that they reproduce."""

from collections import Counter
from functools import partial

import numpy as np
import pytest

from agent_sdk import UsageError, simulate
from agent_sdk.agents.samples import house_bots
from agent_sdk.games.registry import open_game
from sample_agents import (
    Constant,
    Exp3,
    FictitiousPlay,
    Grim,
    Proportional,
    QLearner,
    RandomPlayer,
    Satisficing,
    TitForTat,
)
from tests.agent_sdk.games.matrix.matches import LOPSIDED, THREE, saved

BLIND = [RandomPlayer, Constant, Proportional, Satisficing, Exp3, QLearner]
SIGHTED = [TitForTat, Grim, FictitiousPlay]


def matches(game, first, second, count, seed=1, **settings):
    records = simulate(game, {"a": first, "b": second}, games=count // 2, seed=seed, settings=settings).records
    assert not any(record.faults for record in records)
    return records


def moves_of_first(records):
    return np.array([np.array(record.outcomes["moves"])[:, record.agents.index("a")] for record in records])


def test_random_players_in_kota():
    reports = [each for r in matches("kota", RandomPlayer, RandomPlayer, 40) for each in r.outcomes["players"]]
    assert np.mean([each["mean_cost"] for each in reports[::2]]) == pytest.approx(12.5, abs=0.4)
    assert np.mean([each["mean_payoff"] for each in reports[::2]]) == pytest.approx(50, abs=1)


@pytest.mark.slow
def test_proportional_learners_mostly_end_at_coaching():
    coached = Counter()
    for seed in range(14):  # of 1,400 matches, 3 points are three standard errors
        for record in matches("kota", Proportional, Proportional, 100, seed, rounds=1000):
            coached[sum(each["choices"][1] > 500 for each in record.outcomes["players"])] += 1
    assert [coached[players] / 14 for players in (2, 0, 1)] == pytest.approx([83, 11, 6], abs=3)


def test_satisficing_learners_settle_at_home_within_200_rounds():
    records = matches("kota", Satisficing, Satisficing, 100, information="payoff")
    assert sum(not np.any(record.outcomes["moves"][199:]) for record in records) >= 97


def test_a_satisficing_learner_is_not_exploited_by_constant_coaching():
    records = matches("kota", Satisficing, partial(Constant, "coaching"), 40, information="payoff")
    assert 25 * moves_of_first(records)[:, 200:].mean() == pytest.approx(25, abs=0.5)


class DefectsOnce(Constant):
    def get_action(self):
        return int(len(self.history) == 1)


@pytest.mark.parametrize(("agent", "moves"), [(TitForTat, [0, 0, 1, 0, 0]), (Grim, [0, 0, 1, 1, 1])])
def test_answers_to_one_defection(agent, moves):
    assert moves_of_first(matches("prisoners-dilemma", agent, DefectsOnce, 2, rounds=5)).tolist() == [moves] * 2


@pytest.mark.parametrize("agent", [FictitiousPlay, Exp3, QLearner])
def test_learners_find_paper_against_rock(agent):
    assert (moves_of_first(matches("rps", agent, Constant, 10, rounds=600))[:, -100:] == 1).mean() > 0.8


@pytest.mark.parametrize("text", [LOPSIDED, THREE, "1 1 5 5", "2 2 -9 -9 -9 -9 0 0 0 0"], ids=range(4))
def test_every_sample_plays_odd_games(tmp_path, text):
    results = simulate(saved(tmp_path, text), BLIND + SIGHTED, games=1, seed=1, settings={"rounds": 30, "noise": 0.1})
    assert [row.faults for row in results.standings] == [0] * 9


@pytest.mark.parametrize("agent", SIGHTED)
def test_an_agent_that_needs_moves_is_refused_where_they_are_hidden(agent):
    with pytest.raises(UsageError, match=f"{agent.name} needs to see the other players' moves"):
        simulate("kota", [agent, Constant], settings={"information": "payoff"})


def test_house_bots_are_those_that_can_play():
    assert set(house_bots(open_game("kota", {"information": "payoff"}), 20)) == set(BLIND)
    assert set(house_bots(open_game("kota"), 20)) == set(BLIND + SIGHTED)
