"""Agents that wrap others, come back for another game, or name themselves. Prisoner's dilemma, 20 rounds."""

import copy
import gzip
import pickle
import random
from abc import abstractmethod
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

import agent_sdk
from agent_sdk import MatrixAgent, NDaysNCampaignsAgent, SealedBidAgent, TwoDaysTwoCampaignsAgent, UsageError, simulate
from agent_sdk.games.registry import open_game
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


def test_an_agent_that_restores_a_copy_of_its_attributes_keeps_its_seats():
    class Undoes(RandomPlayer):
        def get_action(self):
            vars(self).update(copy.deepcopy(vars(self)))
            with ThreadPoolExecutor(1) as pool:
                return pool.submit(super().get_action).result()

    shared = Undoes()
    assert scores(Undoes, Undoes) == scores(lambda: shared, lambda: shared) == scores(RandomPlayer, RandomPlayer)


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


class Listens(Grim):
    """Its moves rest on `update` alone, and it checks that each round comes once, in order."""

    def update(self, round):
        self.heard = getattr(self, "heard", 0) + 1 if len(self.history) > 1 else 1
        assert self.heard == len(self.history) and round is self.history[-1]
        self.betrayed = bool(round.opponent_action)

    def get_action(self):
        assert not self.history or self.heard == len(self.history)
        return int(self.betrayed and bool(self.history))


HOLDERS = {
    "namespace": lambda inner: partial(getattr, SimpleNamespace(inner=inner), "inner"),
    "deque": lambda inner: partial(deque([inner]).__getitem__, 0),
    "set": lambda inner: partial(lambda held: next(iter(held)), {inner}),
    "long list": lambda inner: partial([*range(300), inner].__getitem__, -1),
    "closure": lambda inner: lambda: inner,
}


@pytest.mark.parametrize("passed_on", [range(21), [1], [2, 7, 8], []])
@pytest.mark.parametrize("holder", HOLDERS)
def test_an_agent_held_anywhere_gets_each_update_once(holder, passed_on):
    find = HOLDERS[holder](Listens())

    class Outer(MatrixAgent):
        def update(self, round):
            if len(self.history) in passed_on:
                find().update(round)

        def get_action(self):
            return find().get_action()

    assert scores(Outer) == [PUNISHES] * 4
    assert find().heard == 20


@pytest.mark.parametrize("make", [Listens, lambda made=Listens(): made, partial(pickle.loads, pickle.dumps(Listens()))])  # noqa: B008
@pytest.mark.parametrize("in_a_thread", [False, True])
def test_an_agent_that_is_first_used_in_mid_game_catches_up(make, in_a_thread):
    class Outer(MatrixAgent):
        def consult(self):
            if len(self.history) == 10:
                self.inner = make()
            return self.inner.get_action() if len(self.history) >= 10 else 0

        def get_action(self):
            with ThreadPoolExecutor(1) as pool:
                return pool.submit(self.consult).result() if in_a_thread else self.consult()

    assert scores(Outer) == [10 / 20] * 4


def test_a_round_that_is_passed_on_changed_takes_the_place_of_the_real_one():
    class Forgives(Wraps):
        def update(self, round):
            self.inner.update(replace(round, opponent_actions=(0,)))

    assert scores(partial(Forgives, Grim)) == [0] * 4


def test_an_inner_agent_that_is_only_read_is_kept_up_to_date():
    class Reads(Wraps):
        def get_action(self):
            return int(self.inner.betrayed)

    assert scores(partial(Reads, Grim)) == [PUNISHES] * 4


def test_dataclasses_mixins_and_own_attributes_work():
    class Remembers:
        def update(self, round):
            self.history.append("mine")

    @dataclass
    class Inner(Remembers, MatrixAgent):
        game: str = "mine"

        def __post_init__(self):
            self.history = []

        def get_action(self):
            return int(self.game == "mine" and "mine" in self.history)

    assert scores(Inner) == scores(partial(Wraps, Inner)) == scores(partial(PassesOn, Inner)) == [PUNISHES] * 4


def test_an_agent_that_simulates_in_its_turn_keeps_its_seat():
    class Simulates(Wraps):
        def get_action(self):
            played = len(self.history)
            simulate("rps", [lambda: self.inner, RandomPlayer], seed=1, settings={"rounds": 2})
            assert len(self.history) == len(self.inner.history) == played
            return self.inner.get_action()

    assert scores(Simulates, games=1) == [PUNISHES] * 2


def test_an_inner_bidders_update_sees_that_rounds_values():
    class Inner(SealedBidAgent):
        def update(self, round):
            assert self.get_values() == round.values

        def get_bids(self):
            return self.get_values()

    class Outer(Inner):
        def __init__(self):
            self.inner = Inner()

        def get_bids(self):
            assert Inner().get_bids() == self.get_values()
            return self.inner.get_bids()

    auction = {"game": "sealed-bid", "players": 2, "rounds": 5}
    assert scores(Outer, Inner, **auction) == scores(Inner, Inner, **auction)


@pytest.mark.parametrize("release", ["1.0.0", "1.1.0"])
def test_a_released_pickles_agent_reads_the_new_game(release):
    saved = Path(__file__).parents[2] / "compatibility" / "releases" / release / "values.pickle.gz"
    learner = pickle.loads(gzip.decompress(saved.read_bytes()))["agents"][0]

    class Outer(MatrixAgent):
        def get_action(self):
            assert (learner.game, learner.history) == (self.game, self.history)
            return learner.get_action()

    scores(Outer, RandomPlayer, "kota", rounds=8)
    assert len(learner.history) == 8


def test_a_reused_learner_is_refused_with_several_workers():
    learner = QLearner()

    class Keeps(Wraps):
        def __init__(self):
            self.inner = learner

    for factory in (lambda: learner, lambda: Wraps(lambda: learner), Keeps):
        with pytest.raises(UsageError, match=r"same agent object in every game.*workers=1"):
            simulate("rps", [factory, RandomPlayer], workers=2)


def test_a_teachers_own_inform_and_ask_reach_an_inner_agent():
    class Poker(agent_sdk.Agent):
        @abstractmethod
        def move(self): ...

        def noticed(self, moves): ...

    class Friendly(type(open_game(Path(__file__).parents[3] / "examples" / "kuhn_poker.py"))):
        id, agent_type = "friendly-poker", Poker
        ask = staticmethod(lambda agent, observation: agent.move())

        @staticmethod
        def inform(agent, observation):
            agent.card = observation.card
            agent.noticed(observation.moves)

    class BetsKings(Poker):
        notices = 0

        def noticed(self, moves):
            self.notices += 1

        def move(self):
            return "bet" if self.card == "K" else "pass"

    alone, held = BetsKings(), deque([BetsKings()])

    class Outer(Poker):
        def move(self):
            return held[0].move()

    def played(agent):
        return [record.actions for record in simulate(Friendly, {"a": agent, "b": BetsKings}, games=6, seed=1).records]

    assert played(Outer) == played(lambda: alone)
    assert held[0].notices == alone.notices - 1  # `simulate` first calls a function once, to see what it makes


@pytest.mark.parametrize("make", [lambda coin: type(coin)(), copy.deepcopy], ids=["made", "copied"])
def test_a_seats_agents_draw_from_its_one_rng(make):
    drawn = []

    class Coin(Constant):
        def flip(self):
            drawn.append(self.rng.random())

    class Keeps(Constant):
        def __init__(self):
            self.kept = self.rng

        def flip(self):
            drawn.append(self.kept.random())

    class Team(MatrixAgent):
        def __init__(self):
            self.team = [Keeps(), Keeps(), coin := Coin(), make(coin)]

        def get_action(self):
            drawn.append(self.rng.random())
            for each in [*self.team, make(self.team[-1])]:
                each.flip()
            return 0

    (record,) = simulate("rps", [Team, Constant], seed=1, settings={"rounds": 3}, fixed_seats=True).records
    alone = random.Random(int(record.agent_seeds[0], 16))
    assert drawn == [alone.random() for _ in range(3 * 6)]


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("when", [range(1, 20), [10]], ids=["always", "once"])
def test_only_the_first_update_with_a_round_stands_for_the_platforms(when, late):
    inner = Counts()

    class Repeats(Wraps):
        def repeat(self):
            for _ in range(3 if len(self.history) in when else 0):
                self.inner.update(self.history[-1])

        def update(self, round):
            if not late:
                self.repeat()

        def get_action(self):
            if late:
                self.repeat()
            return 0  # so that all rounds are equal

    scores(partial(Repeats, lambda: inner), games=1)
    assert inner.rounds == 2 * (20 + 2 * len(when))


def test_a_replayed_round_doesnt_take_the_place_of_the_new_one():
    inner = Counts()

    class Replays(Wraps):
        def update(self, round):
            self.inner.update(self.history[0])

    scores(partial(Replays, lambda: inner), games=1)
    assert inner.rounds == 2 * (20 + 19)
