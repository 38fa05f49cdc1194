"""The board and the two piles, as data for both the simulation and the Markov chain. Fields count from 1."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NAMES = (
    *("Go", "Mediterranean Avenue", "Community Chest", "Baltic Avenue", "Income Tax"),
    *("Reading Railroad", "Oriental Avenue", "Chance", "Vermont Avenue", "Connecticut Avenue"),
    *("Jail", "St. Charles Place", "Electric Company", "States Avenue", "Virginia Avenue"),
    *("Pennsylvania Railroad", "St. James Place", "Community Chest", "Tennessee Avenue", "New York Avenue"),
    *("Free Parking", "Kentucky Avenue", "Chance", "Indiana Avenue", "Illinois Avenue"),
    *("B. & O. Railroad", "Atlantic Avenue", "Ventnor Avenue", "Water Works", "Marvin Gardens"),
    *("Go to Jail", "Pacific Avenue", "North Carolina Avenue", "Community Chest", "Pennsylvania Avenue"),
    *("Short Line", "Chance", "Park Place", "Luxury Tax", "Boardwalk"),
)
FIELDS = len(NAMES)
JAIL = 11
GO_TO_JAIL = 31
RAILROADS = (6, 16, 26, 36)
UTILITIES = (13, 29)
PILE_SIZE = 16


class Card(NamedTuple):
    """It moves a token to the next of some fields, or back, or not at all."""

    to: tuple[int, ...] = ()
    back: int = 0

    def move(self, field: int) -> int:
        if self.to:
            return next((target for target in self.to if target > field), self.to[0])
        return (field - 1 - self.back) % FIELDS + 1


class Pile(NamedTuple):
    fields: tuple[int, ...]
    cards: dict[int, Card]
    """Those that move a token, by their number from 1."""


COMMUNITY_CHEST = Pile((3, 18, 34), {1: Card((1,)), 6: Card((JAIL,))})
CHANCE = Pile(
    (8, 23, 37),
    {
        1: Card((40,)),
        2: Card((1,)),
        3: Card((25,)),
        4: Card((12,)),
        5: Card(RAILROADS),
        6: Card(RAILROADS),
        7: Card(UTILITIES),
        10: Card(back=3),
        11: Card((JAIL,)),
        14: Card((6,)),
    },
)
PILES = (COMMUNITY_CHEST, CHANCE)


@dataclass(frozen=True)
class Switches:
    jail: bool = False
    doubles: bool = False
    cards: bool = False

    @property
    def name(self) -> str:
        named = next((name for name, switches in SCENARIOS.items() if switches == self), None)
        on = [name for name, is_on in vars(self).items() if is_on]
        return named or ("+".join(on) if len(on) > 1 else f"{on[0]}-only")


SCENARIOS = {
    "dice": Switches(),
    "jail": Switches(jail=True),
    "doubles": Switches(jail=True, doubles=True),
    "cards": Switches(jail=True, doubles=True, cards=True),
}


class Landings(NamedTuple):
    """What follows from landing on each field. Here fields and cards count from 0."""

    pile: NDArray[np.intp]
    """Which pile the field draws from, or -1."""
    rest: NDArray[np.intp]
    """By field and card: where the token comes to rest. Where nothing is drawn, every card gives the same."""
    jailed: NDArray[np.bool_]
    """By field and card: whether it was sent to jail, which ends the turn. Just visiting doesn't."""


def landings(switches: Switches) -> Landings:
    own = np.arange(FIELDS)[:, None]
    pile, rest = np.full(FIELDS, -1), np.repeat(own, PILE_SIZE, axis=1)
    if switches.jail:
        rest[GO_TO_JAIL - 1] = JAIL - 1
    for index, (fields, cards) in enumerate(PILES if switches.cards else ()):
        for field in fields:
            pile[field - 1] = index
            for number, card in cards.items():
                rest[field - 1, number - 1] = card.move(field) - 1
    return Landings(pile, rest, (rest == JAIL - 1) & (rest != own))
