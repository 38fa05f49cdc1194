"""Who plays whom, with which luck."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any, Literal, get_args

import numpy as np

from agent_sdk.core.chance import in_pass
from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Game
from agent_sdk.core.protocol.rules import Format
from agent_sdk.core.seeding import Seed, derive, stream
from agent_sdk.core.text import show

Dealing = Literal["duplicate", "independent"]

MAX_GAMES = 1_000_000


@dataclass(frozen=True, slots=True)
class Fixture:
    """One game of a run."""

    number: int
    seed: Seed
    positions: tuple[int, ...]
    """Who holds each hand, as a position in the field. Positions past its end are spare seats."""
    run_seed: Seed

    def agent_seeds(self) -> list[Seed]:
        return [derive(f"{self.run_seed} agent {self.number} {seat}") for seat in range(len(self.positions))]


@dataclass(frozen=True)
class Plan:
    """Every game of a run, in order. The same values always give the same fixtures."""

    field: int
    players: int
    games: int
    dealing: Dealing
    seed: Seed
    format: Format = "tables"
    opponents: int | None = None
    """In a round robin: how many others each entrant meets in a pass, if not all."""
    fixed_seats: bool = False
    """Every game is a deal of its own, with the field seated in its order."""
    draws_by_pass: bool = False
    """Whether the game has luck that a pass shares under any dealing."""

    @classmethod
    def of(
        cls, game: Game, field: int, games: int | None, dealing: Dealing, seed: Seed, opponents: int | None = None
    ) -> "Plan":
        games = game.default_games if games is None else games
        return cls(field, game.players, games, dealing, seed, game.format, opponents, draws_by_pass=game.draws_by_pass)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Results pickled by 1.0.0 name no format; all its games of two were round robins."""
        vars(self).update({"format": "round-robin" if state["players"] == 2 else "tables"} | state)

    def __post_init__(self) -> None:
        if self.dealing not in get_args(Dealing):
            raise UsageError(f"dealing is {show(self.dealing)}; it must be 'duplicate' or 'independent'")
        if (
            isinstance(self.games, bool)
            or not isinstance(self.games, int | np.integer)
            or not 1 <= self.games <= MAX_GAMES
        ):
            raise UsageError(f"games is {show(self.games)}; it must be a whole number from 1 to {MAX_GAMES:,}")
        if self.opponents is not None and self.format != "round-robin":
            raise UsageError("opponents is for a round robin; at tables, opponents are drawn at random anyway")
        if self.opponents is not None and (type(self.opponents) is not int or self.opponents < 1):
            raise UsageError(f"opponents is {show(self.opponents)}; it must be a whole number, 1 or more")
        if self.fixed_seats and (self.field > self.players or self.opponents):
            raise UsageError(
                f"fixed seats take exactly one agent for each of the {self.players} seats, and no opponents"
            )
        if self.field < self.players:
            raise UsageError(
                f"a table has {self.players} seats, but the field has only {self.field}; "
                "add agents, such as those in sample_agents"
            )

    @property
    def meets(self) -> int:
        """How many others each entrant meets in a pass. An odd number of entrants can't each meet an odd number."""
        wanted = self.opponents or self.field
        return min(self.field - 1, wanted + wanted * self.field % 2)

    @property
    def block(self) -> int | None:
        """How many games in a row make one deal or pass, in which all entrants meet the same luck."""
        if self.fixed_seats:
            return 1
        if self.format == "round-robin":
            return self.field * self.meets
        return self.field if self.dealing == "duplicate" else None

    def deal_of(self, fixture: Fixture) -> int:
        """The number of its deal or pass, or its own where games share nothing."""
        return fixture.number // (self.block or 1)

    def __len__(self) -> int:
        if self.fixed_seats:
            return self.games
        if self.format == "round-robin":
            return self.games * self.field * self.meets
        if self.dealing == "duplicate":
            return math.ceil(self.games / self.players) * self.field
        return math.ceil(self.games * self.field / self.players)

    def __iter__(self) -> Iterator[Fixture]:
        shared = self.block if self.dealing == "duplicate" else None
        deal = self._round_robin if self.format == "round-robin" else self._duplicate if shared else self._independent
        seatings = repeat(tuple(range(self.players)), self.games) if self.fixed_seats else deal()
        for number, positions in enumerate(seatings):
            seed = derive(self.seed, "deal", number // (shared or 1))
            if self.draws_by_pass:
                seed = in_pass(seed, derive(self.seed, "pass", number // (self.block or 1)))
            yield Fixture(number, seed, positions, self.seed)

    def _round_robin(self) -> Iterator[tuple[int, ...]]:
        # By offset, so that each `field` games in a row give every entrant both hands, as a duplicate deal does.
        chance, order = stream(self.seed, "dealing"), list(range(self.field))
        for _ in range(self.games):
            if self.field > 2:  # or a live agent could tell its opponents by the order of its tables
                chance.shuffle(order)
            for offset in range(1, self.field) if self.meets == self.field - 1 else self._some_offsets(chance):
                for first in range(self.field):
                    yield order[first], order[(first + offset) % self.field]

    def _some_offsets(self, chance: random.Random) -> list[int]:
        """An offset and its opposite give the same two opponents, in both roles. Half the field gives one."""
        drawn = chance.sample(range(1, (self.field + 1) // 2), self.meets // 2)
        offsets = [each for offset in drawn for each in (offset, self.field - offset)]
        if self.meets % 2:
            offsets.append(self.field // 2)
        return offsets

    def _duplicate(self) -> Iterator[tuple[int, ...]]:
        chance = stream(self.seed, "dealing")
        for _ in range(math.ceil(self.games / self.players)):
            order = chance.sample(range(self.field), self.field)
            offsets = chance.sample(range(self.field), self.players)
            for game in range(self.field):
                yield tuple([order[(game + offset) % self.field] for offset in offsets])

    def _independent(self) -> Iterator[tuple[int, ...]]:
        """Cut one shuffle of the field after another into tables."""
        chance = stream(self.seed, "dealing")
        waiting: list[int] = []
        for _ in range(self.games):
            order = chance.sample(range(self.field), self.field)
            # Fill the table of those left over from the last shuffle, without seating anyone there twice.
            joining = [position for position in order if position not in waiting][: self.players - len(waiting)]
            queue = waiting + joining + [position for position in order if position not in joining]
            seated = len(queue) - len(queue) % self.players
            for start in range(0, seated, self.players):
                yield tuple(chance.sample(queue[start : start + self.players], self.players))
            waiting = queue[seated:]
        if waiting:
            spares = range(self.field, self.field + self.players - len(waiting))
            yield tuple(chance.sample([*waiting, *spares], self.players))
