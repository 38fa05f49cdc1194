"""Many games at once in numpy. Players still take turns, because a game's players share its piles."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from agent_sdk.games.monopoly.board import FIELDS, JAIL, PILE_SIZE, PILES, Switches, landings

Shuffle = Literal["cut", "full"]
Indices = NDArray[np.intp]

_FIRST, _SECOND = np.divmod(np.arange(36), 6)
_IS_DOUBLE = _FIRST == _SECOND
_LANDS_ON = (np.arange(FIELDS)[:, None] + _FIRST + _SECOND + 2) % FIELDS


class Piles:
    """Both piles of every game. A drawn card goes to the bottom, so a pile is a circle with a moving top."""

    def __init__(self, games: int, shuffle: Shuffle, chance: np.random.Generator) -> None:
        self._order = np.tile(np.arange(PILE_SIZE, dtype=np.uint8), (games, len(PILES), 1))
        if shuffle == "full":
            self._order = chance.permuted(self._order, axis=2)
        self._top = chance.integers(PILE_SIZE, size=(games, len(PILES)))

    def draw(self, games: Indices, piles: Indices) -> NDArray[np.uint8]:
        top = self._top[games, piles]
        self._top[games, piles] = (top + 1) % PILE_SIZE
        cards: NDArray[np.uint8] = self._order[games, piles, top]
        return cards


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
    pile_at, rest, jailed = landings(switches)
    piles = Piles(games, shuffle, chance)
    tokens = np.zeros((players, games), dtype=np.intp)
    visits = np.zeros(games * FIELDS, dtype=np.int32)
    for _ in range(rounds):
        for token in tokens:
            rolling, rolls = np.arange(games), 0
            while len(rolling):
                rolls += 1
                dice = chance.integers(36, size=len(rolling))
                again = _IS_DOUBLE.take(dice)
                landed = _LANDS_ON.take(token.take(rolling) * 36 + dice)
                if switches.doubles and rolls == 3:
                    landed[again], again = JAIL - 1, np.zeros_like(again)
                outcome = landed * PILE_SIZE
                drawing = (pile_at.take(landed) >= 0).nonzero()[0]
                outcome[drawing] += piles.draw(rolling[drawing], pile_at[landed[drawing]])
                token[rolling] = resting = rest.take(outcome)
                visits[rolling * FIELDS + resting] += 1
                rolling = rolling[again & ~jailed.take(outcome)]
        if after_round:
            after_round()
    return visits.reshape(games, FIELDS)
