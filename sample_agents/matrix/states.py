"""Agents for games with states, such as `battle-of-the-moods`."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from agent_sdk import MatrixAgent, StatesView

Strategy = dict[str, int]
"""An option for each state."""
Moves = Mapping[tuple[int, ...], float]
"""How likely each combination of everyone's options is, with yours first."""


def net_gain(game: StatesView, state: str, player: int, moves: Sequence[int]) -> float:
    """Player 0 is you."""
    table = game.tables[state]
    side: Any = table if player == 0 else (table.opponents or ())[player - 1]
    cell = side.payoffs
    for move in moves:
        cell = cell[move]
    return float(cell - side.costs[moves[player]])


def best_reply(game: StatesView, player: int, expected: Mapping[str, Moves]) -> Strategy:
    """To what is expected in each state. A player who isn't told the state must choose one option for all."""
    options = range(len((game.opponents or ())[player - 1].options if player else game.options))

    def gain(option: int, states: Sequence[str]) -> float:
        return sum(
            game.chances[state]
            * chance
            * net_gain(game, state, player, (*moves[:player], option, *moves[player + 1 :]))
            for state in states
            for moves, chance in expected[state].items()
        )

    def best(states: Sequence[str]) -> int:
        return max(options, key=lambda option: gain(option, states))

    if game.informed[player]:
        return {state: best([state]) for state in game.chances}
    return dict.fromkeys(game.chances, best(list(game.chances)))


class BayesEquilibrium(MatrixAgent):
    """Lets the players reply best to each other in its head until nobody would change, and then plays its part.

    In `battle-of-the-moods` that ends at the one pure Bayes-Nash equilibrium. In other games it may not end at any.
    """

    name = "equilibrium"
    needs_moves = True
    game: StatesView

    def __init__(self) -> None:
        strategies = [dict.fromkeys(self.game.chances, 0)] * self.game.players
        for _ in range(20):
            for player in range(self.game.players):
                expected = {state: {tuple(each[state] for each in strategies): 1.0} for state in self.game.chances}
                strategies[player] = best_reply(self.game, player, expected)
        self.strategy = strategies[0]

    def get_action(self) -> int:
        return self.strategy[self.get_state() or next(iter(self.strategy))]


class Habits(MatrixAgent):
    """Counts what the others have played in each state, and replies best to that."""

    name = "habits"
    needs_moves = True
    game: StatesView

    def __init__(self) -> None:
        self.counts: defaultdict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)

    def update(self, round: Any) -> None:
        self.counts[round.state][(0, *round.opponent_actions)] += 1

    def get_action(self) -> int:
        if not self.history:
            return self.rng.randrange(len(self.game.options))
        expected = {
            state: {moves: times / self.counts[state].total() for moves, times in self.counts[state].items()}
            for state in self.game.chances
        }
        strategy = best_reply(self.game, 0, expected)
        return strategy[self.get_state() or next(iter(strategy))]
