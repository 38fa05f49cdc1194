"""Many games at once in numpy. Players still take turns, because a game's players share its piles."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from agent_sdk.monopoly.board import FIELDS, JAIL, PILE_SIZE, PILES, Switches, landings

Shuffle = Literal["cut", "full"]
Indices = NDArray[np.intp]
Small = NDArray[np.uint8]

_AGAIN = 128
_ROLLS = 36
_FIRST, _SECOND = np.divmod(np.arange(_ROLLS), 6)


class Piles:
    """Both piles of every game. A drawn card goes to the bottom, so a pile is a circle with a moving top."""

    def __init__(self, games: int, shuffle: Shuffle, chance: np.random.Generator) -> None:
        order = np.tile(np.arange(PILE_SIZE, dtype=np.uint8), (games * len(PILES), 1))
        self._order = (chance.permuted(order, axis=1) if shuffle == "full" else order).ravel()
        self._top = chance.integers(PILE_SIZE, size=len(order), dtype=np.uint8)

    def draw(self, games: Indices, piles: Indices) -> Small:
        which = games * len(PILES) + piles
        top = self._top.take(which)
        self._top[which] = (top + 1) % PILE_SIZE
        return self._order.take(which * PILE_SIZE + top)


class _Moves:
    """A roll as table look-ups. A move's number is the token's field times 36, plus the dice."""

    def __init__(self, switches: Switches, *, third: bool) -> None:
        pile_at, rest, jailed = landings(switches)
        landed = ((np.arange(FIELDS)[:, None] + _FIRST + _SECOND + 2) % FIELDS).ravel()
        double = np.tile(_FIRST == _SECOND, FIELDS)
        if third and switches.doubles:
            landed[double], double = JAIL - 1, np.zeros_like(double)
        self._pile = pile_at[landed]
        self._draws = self._pile >= 0
        # By move and card: the field where the token rests, with the top bit set if it rolls again.
        self._by_card = (rest[landed] + _AGAIN * (double[:, None] & ~jailed[landed])).astype(np.uint8)
        self._plain = self._by_card[:, 0].copy()

    def roll(self, games: Indices, tokens: Small, piles: Piles, chance: np.random.Generator) -> tuple[Small, Indices]:
        """Where the tokens come to rest, and the places of those that roll again."""
        moves = (chance.integers(_ROLLS, size=len(games), dtype=np.uint16) + tokens * np.uint16(_ROLLS)).astype(np.intp)
        results = self._plain.take(moves)
        drawing = self._draws.take(moves).nonzero()[0]
        moves = moves.take(drawing)
        cards = piles.draw(games.take(drawing), self._pile.take(moves))
        results[drawing] = self._by_card.take(moves * PILE_SIZE + cards)
        return results & (_AGAIN - 1), (results >= _AGAIN).nonzero()[0]


def count_visits(
    switches: Switches,
    shuffle: Shuffle,
    players: int,
    games: int,
    rounds: int,
    chance: np.random.Generator,
    after_round: Callable[[], None] | None = None,
) -> NDArray[np.int32]:
    """The visits to each field in each game."""
    usual, third = _Moves(switches, third=False), _Moves(switches, third=True)
    piles, everyone = Piles(games, shuffle, chance), np.arange(games)
    tokens = np.zeros((players, games), dtype=np.uint8)
    visits, rows, one = np.zeros(games * FIELDS, dtype=np.int32), everyone * FIELDS, np.int32(1)
    for _ in range(rounds):
        for token in tokens:
            token[:], rolling = usual.roll(everyone, token, piles, chance)
            np.add.at(visits, rows + token, one)
            rolls = 1
            while len(rolling):
                rolls += 1
                resting, again = (third if rolls == 3 else usual).roll(rolling, token.take(rolling), piles, chance)
                token[rolling] = resting
                np.add.at(visits, rolling * FIELDS + resting, one)
                rolling = rolling.take(again)
        if after_round:
            after_round()
    return visits.reshape(games, FIELDS)
