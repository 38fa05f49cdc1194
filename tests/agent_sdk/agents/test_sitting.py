"""Agents that wrap others, come back for another game, or name themselves. Prisoner's dilemma, 20 rounds."""

import copy
import pickle
from functools import partial

import pytest

from agent_sdk import MatrixAgent, NDaysNCampaignsAgent, TwoDaysTwoCampaignsAgent, simulate
from sample_agents import Careful, Constant, Grim, Plain, QLearner, RandomPlayer, TitForTat, Truthful

PUNISHES = 19 / 20  # against a defector: 0 in the first round, and then 1 in each


def scores(agent, other=None, game="prisoners-dilemma", games=2, **settings):
    field = {"own": agent, "other": other or partial(Constant, 1)}
    records = simulate(game, field, games=games, seed=1, settings=settings or {"rounds": 20}).records
    assert [fault for record in records for fault in record.faults] == []
    return [record.scores[record.agents.index("own")] for record in records]


class Wraps(MatrixAgent):
    def __init__(self, make=TitForTat):
        self.inner = make()

    def get_action(self):
        return self.inner.get_action()


class PassesOn(Wraps):
    def update(self, round):
        self.inner.update(round)


class PassesOnLate(Wraps):
    def get_action(self):
        if self.history:
            self.inner.update(self.history[-1])
        return self.inner.get_action()


class LooksAhead(Wraps):
    def get_action(self):
        self.copies = [copy.copy(self.inner), copy.deepcopy(self.inner)]
        return self.inner.get_action()


class MakesOneEachRound(MatrixAgent):
    inner = TitForTat

    def get_action(self):
        return self.inner().get_action()


@pytest.mark.parametrize("inner", [TitForTat, Grim, partial(Wraps, Grim)])
def test_an_inner_agent_sees_the_moves(inner):
    assert scores(partial(Wraps, inner)) == [PUNISHES] * 4
    assert scores(lambda: Wraps(partial(lambda made: made, inner()))) == [PUNISHES] * 4


@pytest.mark.parametrize("outer", [Wraps, PassesOn, PassesOnLate, LooksAhead])
def test_an_inner_learner_learns_each_round_once(outer):
    assert scores(partial(outer, QLearner), TitForTat, rounds=200) == scores(QLearner, TitForTat, rounds=200)


def test_an_agent_made_in_the_middle_of_a_game_knows_it_so_far_and_has_its_own_luck():
    assert scores(MakesOneEachRound) == [PUNISHES] * 4
    coin = type("Coin", (MakesOneEachRound,), {"inner": RandomPlayer})
    assert all(0 < score < 1 for score in scores(coin))
    assert scores(coin) == scores(coin)


def test_wrapped_adx_samples_play_as_they_do_alone():
    class TwoDays(TwoDaysTwoCampaignsAgent):
        def __init__(self):
            self.inner = Truthful()

        def get_bid_bundle(self, day):
            return self.inner.get_bid_bundle(day)

    class NDays(NDaysNCampaignsAgent):
        inner = Careful()  # made outside any game

        def get_ad_bids(self):
            return Plain().get_ad_bids()

        def get_campaign_bids(self, campaigns):
            return Plain.get_campaign_bids(self.inner, campaigns)

    assert scores(TwoDays, Truthful, "adx-two-day", players=2) == scores(Truthful, Truthful, "adx-two-day", players=2)
    assert scores(NDays, Plain, "adx-n-day", players=2) == scores(Plain, Plain, "adx-n-day", players=2)


class Counts(TitForTat):
    rounds = 0

    def update(self, round):
        self.rounds += 1


def test_a_learner_is_seated_again_and_keeps_what_is_its_own():
    learner = Counts()
    assert scores(lambda: learner) == [PUNISHES] * 4
    assert (learner.rounds, len(learner.history)) == (80, 20)
    wrapper = Wraps(lambda: learner)
    assert scores(lambda: wrapper) == [PUNISHES] * 4
    assert learner.rounds == 160
    saved = pickle.dumps(wrapper)
    assert scores(lambda: pickle.loads(saved)) == [PUNISHES] * 4


def test_a_learner_gets_each_games_luck_and_can_play_itself():
    coin = RandomPlayer()
    assert scores(lambda: coin, RandomPlayer) == scores(RandomPlayer, RandomPlayer)
    assert scores(lambda: coin, lambda: coin) == scores(RandomPlayer, RandomPlayer)


def test_a_factorys_other_agents_learn_nothing():
    population = []

    def first():
        population.extend(Counts() for _ in range(3 - len(population)))
        return population[0]

    scores(first)
    assert [each.rounds for each in population] == [80, 0, 0]


def test_a_name_set_in_init_counts_unless_the_class_has_one(caplog):
    class Unnamed(Constant):
        def __init__(self):
            self.option, self.name = 0, "chosen"

    class Named(Unnamed):
        name = "my-agent"

    assert {row.name for row in simulate("rps", [Unnamed, Named]).standings} == {"chosen", "my-agent"}
    assert "self.name = 'chosen' is ignored" in caplog.text
