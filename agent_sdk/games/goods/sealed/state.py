"""One sealed-bid game in progress, and what its record keeps."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple, TypedDict

from agent_sdk.games import Chance, State
from agent_sdk.games.goods.bids import Bids, names, sell
from agent_sdk.games.goods.sealed.agent import SealedObservation, SealedRound, worth_of


class Role(NamedTuple):
    name: str
    caps: Sequence[float]
    """The most that each good may be worth to it."""


class Sale(TypedDict):
    """One round. The lists are by seat."""

    values: list[dict[str, float]]
    factors: dict[str, float]
    bids: list[Bids]
    winners: dict[str, int]
    prices: dict[str, float]


def round_seen(sale: Sale, seat: int, settings: Any) -> SealedRound:
    """New objects throughout, so that nothing an agent does to them reaches the game."""
    values, bids, prices = sale["values"][seat], sale["bids"], sale["prices"]
    won = tuple(good for good, winner in sale["winners"].items() if winner == seat)
    others = tuple(map(dict, bids[seat + 1 :] + bids[:seat]))
    return SealedRound(
        dict(values),
        dict(bids[seat]),
        won,
        dict(prices),
        worth_of(won, settings.values, values, sale["factors"]),
        sum((prices[good] for good in won), 0.0),
        others if settings.information == "bids" else None,
    )


class SealedState(State):
    def __init__(self, settings: Any, roles: Sequence[Role], chance: Chance) -> None:
        self._settings, self._roles, self._chance = settings, roles, chance
        self._goods, self._seats = names(settings.goods), tuple(range(len(roles)))
        self._sales: list[Sale] = []
        self._draw()

    def _draw(self) -> None:
        self._values = self._chance.private(
            lambda rng, seat: {
                good: rng.uniform(0, cap) for good, cap in zip(self._goods, self._roles[seat].caps, strict=True)
            },
            "values",
        )
        pairs = combinations(self._goods if self._settings.values == "pairwise" else (), 2)
        self._factors = {one + other: self._chance.stream("factors").uniform(0.5, 1.5) for one, other in pairs}

    def to_move(self) -> tuple[int, ...]:
        return self._seats if len(self._sales) < self._settings.rounds else ()

    def observe(self, seat: int) -> SealedObservation:
        last = round_seen(self._sales[-1], seat, self._settings) if self._sales else None
        coming = (dict(self._values[seat]), dict(self._factors)) if self.to_move() else ({}, {})
        return SealedObservation(self._roles[seat].name, *coming, last)

    def play(self, actions: Mapping[int, Bids | None]) -> None:
        bids = [actions[seat] or {} for seat in self._seats]
        winners, prices = {}, dict.fromkeys(self._goods, 0.0)
        for good in self._goods:
            if offers := [(own[good], seat) for seat, own in enumerate(bids) if good in own]:
                winners[good], highest, second = sell(offers, self._chance.stream("ties"))
                prices[good] = float(highest if self._settings.price == "first" else second)
        self._sales.append(Sale(values=self._values, factors=self._factors, bids=bids, winners=winners, prices=prices))
        if self.to_move():
            self._draw()

    def scores(self) -> list[float]:
        return [
            sum(round_seen(sale, seat, self._settings).utility for sale in self._sales) / len(self._sales)
            for seat in self._seats
        ]

    def outcomes(self) -> dict[str, list[Sale]]:
        return {"rounds": self._sales}
