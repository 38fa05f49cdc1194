"""The class that students subclass for `lsvm`, and what it sees."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import SupportsFloat

from agent_sdk.core.agent import Agent
from agent_sdk.games.goods.ascending.grid import NEIGHBOURS, groups, worth_of
from agent_sdk.games.goods.bids import as_set

DECIMALS = 9
"""Bids are rounded to this many. So 0.7 + 0.1, which a computer makes 0.7999999999999999, is a bid of 0.8."""
_REMEMBERED = 100_000


@dataclass(frozen=True, slots=True)
class Hand:
    role: str
    home: str | None
    values: dict[str, float]


@dataclass(frozen=True, slots=True)
class AscendingRound:
    """One round as a bidder saw it. The dicts are by good."""

    bids: dict[str, float]
    """Its own."""
    dropped: tuple[str, ...]
    """The goods for which its bid was too low to count."""
    prices: dict[str, float]
    holders: dict[str, int]
    """After the round: 0 is you, and 1 to 5 are the others. A good that nobody holds is left out."""


@dataclass(frozen=True, slots=True)
class AscendingObservation:
    """The hand comes with the first round only, and the last round with every later one."""

    hand: Hand | None = None
    last: AscendingRound | None = None


class AscendingAgent(Agent):
    """Plays `lsvm`. Write `get_bids`, and `update` if you like."""

    _arena_hand: Hand
    _arena_rounds: list[AscendingRound]
    _arena_worths: dict[frozenset[str], float]

    @abstractmethod
    def get_bids(self) -> Mapping[str, SupportsFloat]:
        """Return this round's bid for each good that you want; {} bids nothing."""
        raise NotImplementedError

    def update(self, round: AscendingRound) -> None:
        """Called after each round, which is then already in the history."""

    def get_role(self) -> str:
        """Either "national" or "regional"."""
        return self._arena_hand.role

    def get_home(self) -> str | None:
        """A regional bidder's home good."""
        return self._arena_hand.home

    def get_values(self) -> dict[str, float]:
        """Your value for each of the 18 goods."""
        return dict(self._arena_hand.values)

    def get_worth(self, goods: Iterable[str]) -> float:
        """What ending with exactly these goods is worth to you, as in `get_worth("ABG")`."""
        hand, known, chosen = self._arena_hand, self._arena_worths, frozenset(goods)
        if chosen not in known:  # round after round, agents ask about the same sets
            if len(known) > _REMEMBERED:
                known.clear()
            known[chosen] = worth_of(as_set(chosen, hand.values), hand.role, hand.values)
        return known[chosen]

    @staticmethod
    def get_groups(goods: Iterable[str]) -> list[list[str]]:
        """These goods, split into those that touch along an edge."""
        return list(groups(as_set(goods, NEIGHBOURS)))

    def get_prices(self) -> dict[str, float]:
        return dict(self._arena_rounds[-1].prices) if self._arena_rounds else dict.fromkeys(NEIGHBOURS, 0.0)

    def get_min_bids(self) -> dict[str, float]:
        """The least bid that counts, for each good: its price plus the increment."""
        increment = self.get_settings().increment
        return {good: round(price + increment, DECIMALS) for good, price in self.get_prices().items()}

    def get_holders(self) -> dict[str, int]:
        """Who holds each good for now: 0 is you, and 1 to 5 are the others."""
        return dict(self._arena_rounds[-1].holders) if self._arena_rounds else {}

    def get_held(self) -> list[str]:
        """The goods that you hold for now, in order."""
        return sorted(good for good, holder in self.get_holders().items() if holder == 0)

    def get_history(self) -> list[AscendingRound]:
        """The rounds so far, oldest first."""
        return self._arena_rounds
