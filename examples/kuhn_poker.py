"""Kuhn poker: a whole game in one file. Try it with `arena game check kuhn_poker.py`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from agent_sdk.games import Chance, Game, GameAgent, State

Card = Literal["J", "Q", "K"]
Move = Literal["pass", "bet"]  # facing a bet, "pass" folds and "bet" calls
DECK: tuple[Card, ...] = ("J", "Q", "K")
FOLDS = (("bet", "pass"), ("pass", "bet", "pass"))
SHOWDOWNS = (("pass", "pass"), ("bet", "bet"), ("pass", "bet", "bet"))


@dataclass(frozen=True)
class Observation:
    card: Card
    moves: Annotated[tuple[Move, ...], Field(description="by both players, in order")]
    other_card: Annotated[Card | None, Field(description="only after a showdown")]


class KuhnState(State):
    def __init__(self, chance: Chance) -> None:
        self.cards = [hand[0] for hand in chance.deal(DECK)]
        self.moves: tuple[Move, ...] = ()

    def to_move(self) -> list[int]:
        return [] if self.moves in FOLDS + SHOWDOWNS else [len(self.moves) % 2]

    def observe(self, seat: int) -> Observation:
        return Observation(self.cards[seat], self.moves, self.cards[1 - seat] if self.moves in SHOWDOWNS else None)

    def play(self, actions: Mapping[int, Move | None]) -> None:
        (move,) = actions.values()
        self.moves += (move or "pass",)  # a seat that faults passes

    def scores(self) -> list[float]:
        if self.moves in FOLDS:
            winner, stake = len(self.moves) % 2, 1  # the one who didn't move last
        else:
            winner = 0 if DECK.index(self.cards[0]) > DECK.index(self.cards[1]) else 1
            stake = 2 if "bet" in self.moves else 1
        return [stake if seat == winner else -stake for seat in (0, 1)]


class RandomPlayer(GameAgent):
    name = "random"

    def get_action(self, observation: Observation) -> Move:
        return "bet" if self.rng.random() < 1 / 2 else "pass"


# The chance of betting with each card, after each list of moves.
EQUILIBRIUM: dict[tuple[Move, ...], dict[Card, float]] = {
    (): {"J": 1 / 3, "Q": 0, "K": 1},
    ("pass",): {"J": 1 / 3, "Q": 0, "K": 1},
    ("bet",): {"J": 0, "Q": 1 / 3, "K": 1},
    ("pass", "bet"): {"J": 0, "Q": 2 / 3, "K": 1},
}


class Equilibrium(GameAgent):
    """Bluffs with the jack just often enough that nobody can exploit it."""

    name = "equilibrium"

    def get_action(self, observation: Observation) -> Move:
        return "bet" if self.rng.random() < EQUILIBRIUM[observation.moves][observation.card] else "pass"


STARTER = '''\
"""An agent for Kuhn poker. Try it with `arena test FILE --game kuhn_poker.py`, then make it better."""

from agent_sdk.games import GameAgent


class MyAgent(GameAgent):
    name = "my-agent"  # what the leaderboard calls you

    def get_action(self, observation):
        # observation.card is "J", "Q" or "K", and observation.moves holds the moves so far.
        return "bet" if observation.card == "K" else "pass"
'''


class KuhnPoker(Game):
    """Poker with three cards, two players and one bet.

    Each player puts 1 in the pot and is dealt a jack, a queen or a king. They take turns to pass, or to bet 1 more.
    A player who passes after a bet folds. Otherwise the higher card takes the pot.
    """

    id = "kuhn-poker"
    players = 2
    format = "round-robin"
    games = 50  # a hand is short, and mostly luck
    score_word = "chips a hand"
    observation_type = Observation
    action_type = Move
    bots = (RandomPlayer, Equilibrium)
    starter = STARTER

    def start(self, chance: Chance) -> State:
        return KuhnState(chance)
