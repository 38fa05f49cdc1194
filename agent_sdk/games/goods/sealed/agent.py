"""The class that students subclass for the sealed-bid games, and what it sees."""

import math
from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import SupportsFloat

from agent_sdk.core.agent import Agent
from agent_sdk.games.goods.bids import as_set

_SYNERGY = {"additive": 0.0, "complements": 0.05, "substitutes": -0.05, "gsvm": 0.2}


def worth_of(won: Collection[str], kind: str, values: Mapping[str, float], factors: Mapping[str, float]) -> float:
    """`factors` are by pair, such as "AC"."""
    goods = sorted(won)
    if kind == "pairwise":
        return math.fsum(
            values[good] * math.prod(factors[min(good + other, other + good)] for other in goods if other != good)
            for good in goods
        )
    return math.fsum(map(values.__getitem__, goods)) * (1 + _SYNERGY[kind] * (len(goods) - 1))


@dataclass(frozen=True, slots=True)
class SealedRound:
    """One round as a bidder saw it. The dicts are by good."""

    values: dict[str, float]
    bids: dict[str, float]
    """Its own; a good that it didn't bid for is left out."""
    won: tuple[str, ...]
    prices: dict[str, float]
    """What each good's winner paid; 0 if nobody bid."""
    worth: float
    paid: float
    opponent_bids: tuple[dict[str, float], ...] | None
    """Each opponent keeps its place here. None where bids are hidden."""

    @property
    def utility(self) -> float:
        return self.worth - self.paid


@dataclass(frozen=True, slots=True)
class SealedObservation:
    role: str
    values: dict[str, float]
    """For the round to come; empty after the last."""
    factors: dict[str, float]
    last: SealedRound | None


class SealedBidAgent(Agent):
    """Plays `sealed-bid` and `gsvm`. Write `get_bids`, and `update` if you like."""

    _arena_observation: SealedObservation
    _arena_rounds: list[SealedRound]

    @abstractmethod
    def get_bids(self) -> Mapping[str, SupportsFloat]:
        """Return this round's bid for each good that you want."""
        raise NotImplementedError

    def update(self, round: SealedRound) -> None:
        """Called after each round, which is then already in the history."""

    def get_values(self) -> dict[str, float]:
        """Your value for each good in this round."""
        return dict(self._arena_observation.values)

    def get_worth(self, goods: Iterable[str]) -> float:
        """What winning exactly these goods in this round is worth to you, as in `get_worth("AC")`."""
        seen = self._arena_observation
        return worth_of(as_set(goods, seen.values), self.get_settings().values, seen.values, seen.factors)

    def get_factors(self) -> dict[str, float]:
        """With `values=pairwise`, this round's factor for each pair of goods, such as "AC". Else it is empty."""
        return dict(self._arena_observation.factors)

    def get_role(self) -> str:
        """In `gsvm`: "national", or "regional 1" to "regional 3". Else "bidder"."""
        return self._arena_observation.role

    def get_history(self) -> list[SealedRound]:
        """The rounds so far, oldest first."""
        return self._arena_rounds
