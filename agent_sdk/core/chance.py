"""A game's luck."""

import random
from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from agent_sdk.core.seeding import Seed, stream

T = TypeVar("T")

_PASS_DIGITS = 8


def in_pass(seed: Seed, pass_seed: Seed) -> Seed:
    """A game's seed, ending as all those of its pass do. So a record's one seed still holds all its luck."""
    return seed[:-_PASS_DIGITS] + pass_seed[-_PASS_DIGITS:]


class Chance:
    """All the luck of one deal. What is drawn with `private`, `shared` or `deal` is marked as a secret."""

    def __init__(self, seed: Seed, players: int) -> None:
        self.seed = seed
        """128 bits in hex, for a library that wants a seed. No seat may see it."""
        self._players = players
        self._streams: dict[tuple[object, ...], random.Random] = {}

    def stream(self, *purpose: object) -> random.Random:
        """Random numbers for one purpose, such as "ties". Drawing from one stream never shifts another."""
        if purpose not in self._streams:
            self._streams[purpose] = stream(self.seed, *purpose)
        return self._streams[purpose]

    def of_pass(self, *purpose: object) -> random.Random:
        """New random numbers that all games of a pass share, even if dealt independently. Set `draws_by_pass`."""
        return stream(self.seed[-_PASS_DIGITS:], "pass", *purpose)

    def private(self, draw: Callable[[random.Random, int], T], *purpose: object) -> list[T]:
        """A secret for each seat: what `draw(rng, seat)` returns."""
        rng = self.stream(*purpose or ["private"])
        return [draw(rng, seat) for seat in range(self._players)]

    def shared(self, draw: Callable[[random.Random], T], seats: Collection[int], *purpose: object) -> T:
        """One secret, which only these seats may be told before it has been acted on."""
        return draw(self.stream(*purpose or ["shared"]))

    def deal(self, deck: Iterable[T], each: int = 1) -> list[list[T]]:
        """Shuffle the deck, and give each seat `each` secret cards."""
        cards = self.stream("deal").sample(list(deck), each * self._players)
        return [cards[seat * each : (seat + 1) * each] for seat in range(self._players)]
