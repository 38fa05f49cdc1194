"""The example game, which is also the one in which seats take turns."""

import ast
from fractions import Fraction
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

from agent_sdk import games, simulate
from agent_sdk.games import Encoding, GameAgent
from agent_sdk.games.registry import open_game
from agent_sdk.rl import gym_env, parallel_env
from tests.support.games import KUHN

DRAWS = [(2 * sixth + 1) / 12 for sixth in range(6)]  # exact for chances that are halves or thirds


def expected(game, bot, cards, moves=()):
    """The first player's mean, over every draw that the bots can make."""
    state = game.start(SimpleNamespace(deal=lambda deck: [[card] for card in cards]))
    for move in moves:
        state.play(dict.fromkeys(state.to_move(), move))
    if not state.to_move():
        first, second = state.scores()
        assert first == -second
        return Fraction(first)
    agent, total = bot(), 0
    for draw in DRAWS:
        agent.rng = SimpleNamespace(random=lambda draw=draw: draw)
        total += expected(game, bot, cards, (*moves, agent.get_action(state.observe(*state.to_move()))))
    return total / len(DRAWS)


@pytest.mark.parametrize(("name", "value"), [("random", Fraction(1, 8)), ("equilibrium", Fraction(-1, 18))])
def test_the_known_values(name, value):
    game = open_game(KUHN)
    bot = next(bot for bot in game.bots if bot.name == name)
    assert sum(expected(game, bot, cards) for cards in permutations("JQK", 2)) / 6 == value
    records = simulate(KUHN, [bot, bot], games=2000, seed=1, dealing="independent").records
    assert np.mean([record.scores[0] for record in records]) == pytest.approx(float(value), abs=0.07)  # 3 errors


def test_it_is_short_and_uses_public_names():
    source = KUHN.read_text()
    imports = [node for node in ast.parse(source).body if isinstance(node, ast.ImportFrom) and "agent" in node.module]
    assert {node.module for node in imports} == {"agent_sdk.games"}
    assert {alias.name for node in imports for alias in node.names} <= set(games.__all__)
    assert len(source.splitlines()) <= 130


def test_a_fault_ends_a_seat_which_then_passes():
    class Crashes(GameAgent):
        def get_action(self, observation):
            raise ValueError

    class Bets(GameAgent):
        def get_action(self, observation):
            return "bet"

    first, second = simulate(KUHN, [Crashes, Bets], games=1, seed=1).records
    assert (first.actions, first.scores) == ([[None, None], [None, "bet"], [None, None]], [-1, 1])
    assert [(fault.seat, fault.turn) for fault in first.faults + second.faults] == [(0, 1), (1, 2)]


class Cards(Encoding):
    def spaces(self, game, seat):
        return Box(0, 3, (2,)), Discrete(2)

    def observe(self, agent):
        return np.array([1 + "JQK".index(agent.seen.card), len(agent.seen.moves)], np.float32)

    def act(self, agent, action):
        return ("pass", "bet")[action]


@pytest.fixture
def learnable():
    class Learnable(type(open_game(KUHN))):
        id = "learnable-poker"
        encoding = Cards()
        inform = staticmethod(lambda agent, observation: setattr(agent, "seen", observation))

    return Learnable


def test_a_learner_is_stepped_only_in_its_own_turns(learnable):
    class Bets(GameAgent):
        def get_action(self, observation):
            return "bet"

    env = gym_env(learnable, [Bets], seat=1)
    assert env.reset(seed=1)[0][1] == 1  # the opponent has moved
    assert env.step(0)[1:3] == (-1, True)
    env = gym_env(learnable, [Bets], seat=0)
    env.reset(seed=1)
    seen, reward, over, _, _ = env.step(0)
    assert (seen[1], reward, over) == (2, 0, False)


def test_in_parallel_only_the_seat_to_move_needs_an_action(learnable):
    env = parallel_env(learnable)
    assert env.reset(seed=1)[1] == {"player_0": {}, "player_1": {"waiting": True}}
    env.step({"player_0": 1})
    _, rewards, over, _, _ = env.step({"player_0": 1, "player_1": 0})
    assert (rewards, over) == ({"player_0": 1, "player_1": -1}, {"player_0": True, "player_1": True})
