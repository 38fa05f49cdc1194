"""One ascending auction in progress, and what its record keeps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from random import Random
from typing import Any, TypedDict

from agent_sdk.games import Chance, State
from agent_sdk.games.goods.ascending.agent import DECIMALS, AscendingObservation, AscendingRound, Hand
from agent_sdk.games.goods.ascending.grid import GOODS, steps, worth_of
from agent_sdk.games.goods.bids import Bids, sell

PLAYERS = 6
LAST_ROUNDS = (1000, 2000)
_UNIT: int = 10**DECIMALS  # prices are counted in whole units, so that increments add up exactly

Sold = dict[str, list[Any]]
"""The new holder and price of each good that had a valid bid."""


class Step(TypedDict):
    """One round. `bids` is by seat in a record, and one seat's own in its view."""

    bids: Any
    sold: Sold


class Outcomes(TypedDict):
    hands: list[dict[str, Any]]
    rounds: list[Step]


class Board:
    """Prices and holders, as the rounds' sales leave them."""

    def __init__(self, increment: float) -> None:
        self.prices, self.holders = dict.fromkeys(GOODS, 0.0), dict[str, int]()
        self._increment = round(increment * _UNIT)

    def least(self, good: str) -> int:
        return round(self.prices[good] * _UNIT) + self._increment

    def too_low(self, bids: Bids) -> tuple[str, ...]:
        return tuple(good for good, bid in bids.items() if round(bid * _UNIT) < self.least(good))

    def note(self, sold: Sold) -> None:
        for good, (holder, price) in sold.items():
            self.holders[good], self.prices[good] = holder, price

    def held_by(self, seat: int) -> list[str]:
        return [good for good in GOODS if self.holders.get(good) == seat]

    def seen(self, seat: int, bids: Bids, dropped: tuple[str, ...]) -> AscendingRound:
        holders = {good: (holder - seat) % PLAYERS for good, holder in self.holders.items()}
        return AscendingRound(dict(bids), dropped, dict(self.prices), holders)


def rounds_seen(played: Sequence[Step], increment: float) -> Iterator[AscendingRound]:
    """From a seat's view, in which that seat is holder 0."""
    board = Board(increment)
    for step in played:
        dropped = board.too_low(step["bids"])
        board.note(step["sold"])
        yield board.seen(0, step["bids"], dropped)


def _draw_hand(rng: Random, seat: int) -> Hand:
    if seat == 0:
        return Hand("national", None, {good: rng.uniform(3, 9) for good in GOODS})
    home = rng.choice(GOODS)
    return Hand("regional", home, {good: rng.uniform(3, 20) if steps(home, good) <= 2 else 0.0 for good in GOODS})


class AscendingState(State):
    def __init__(self, increment: float, chance: Chance) -> None:
        self._chance, self._board = chance, Board(increment)
        self._hands = chance.private(_draw_hand, "values")
        self._last_round = chance.stream("last round").randint(*LAST_ROUNDS)
        self._seats = tuple(range(PLAYERS))
        self._rounds: list[Step] = []
        self._dropped: list[tuple[str, ...]] = []

    def to_move(self) -> tuple[int, ...]:
        over = self._rounds and (not self._rounds[-1]["sold"] or len(self._rounds) == self._last_round)
        return () if over else self._seats

    def observe(self, seat: int) -> AscendingObservation:
        if not self._rounds:
            return AscendingObservation(replace(self._hands[seat], values=dict(self._hands[seat].values)))
        return AscendingObservation(None, self._board.seen(seat, self._rounds[-1]["bids"][seat], self._dropped[seat]))

    def play(self, actions: Mapping[int, Bids | None]) -> None:
        board, bids = self._board, [actions[seat] or {} for seat in self._seats]
        self._dropped = list(map(board.too_low, bids))
        offers: dict[str, list[tuple[int, int]]] = {}
        for seat, own in enumerate(bids):
            for good in own:
                if good not in self._dropped[seat]:
                    offers.setdefault(good, []).append((round(own[good] * _UNIT), seat))
        sold: Sold = {}
        for good in sorted(offers):
            winner, _, second = sell(offers[good], self._chance.stream("ties"))
            sold[good] = [winner, max(second, board.least(good)) / _UNIT]
        board.note(sold)
        self._rounds.append({"bids": bids, "sold": sold})

    def scores(self) -> list[float]:
        held = [self._board.held_by(seat) for seat in self._seats]
        return [
            worth_of(own, hand.role, hand.values) - sum(self._board.prices[good] for good in own)
            for hand, own in zip(self._hands, held, strict=True)
        ]

    def outcomes(self) -> Outcomes:
        return {"hands": list(map(asdict, self._hands)), "rounds": self._rounds}
