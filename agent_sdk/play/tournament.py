"""Playing a plan's games in process."""

import operator
import random
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Game
from agent_sdk.core.seeding import derive, seed_globals
from agent_sdk.core.text import show
from agent_sdk.play.contenders import Contender, Faulting
from agent_sdk.play.dealing import Fixture
from agent_sdk.play.faults import Fault
from agent_sdk.play.local import play_local
from agent_sdk.play.record import Record
from agent_sdk.play.standings import Identity
from agent_sdk.play.watchdog import Watchdog

FORFEIT = Fault("forfeit", "not played, because the agent ran out of time in an earlier game")


def choose_seed(seed: int | None) -> int:
    """The caller's seed, or a new one that is short enough to type again."""
    try:
        return secrets.randbelow(10**9) if seed is None else operator.index(seed)
    except TypeError:
        raise UsageError(f"the seed is {show(seed)}; it must be a whole number") from None


@contextmanager
def _callers_random_state_kept() -> Iterator[None]:
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@dataclass
class Tournament:
    game: Game
    contenders: Sequence[Contender]
    spares: Sequence[Contender] = ()
    """Who takes spare seats, unranked. Without any, contenders who aren't at that table stand in."""
    turn_seconds: float | None = None
    _timed_out: set[int] = field(default_factory=set)

    def identities(self) -> list[Identity]:
        return [
            Identity(derive("contender", position, each.name)[:12], each.name, each.bot)
            for position, each in enumerate(self.contenders)
        ]

    def _seated(self, fixture: Fixture) -> list[Contender]:
        size = len(self.contenders)
        if max(fixture.positions) < size:
            return [self.contenders[position] for position in fixture.positions]
        absent = [each for position, each in enumerate(self.contenders) if position not in fixture.positions]
        everyone = [*self.contenders, *(self.spares or absent)]
        return [everyone[position] for position in fixture.positions]

    def _play(self, fixture: Fixture) -> Record:
        seated = self._seated(fixture)
        factories = [
            Faulting(FORFEIT) if position in self._timed_out else each.factory
            for position, each in zip(fixture.positions, seated, strict=True)
        ]
        seed_globals(f"{fixture.run_seed} {fixture.number}")
        record = play_local(self.game, fixture, factories, [each.name for each in seated])
        self._timed_out.update(fixture.positions[fault.seat] for fault in record.faults if fault.kind == "timeout")
        return record

    def play(self, fixtures: Iterable[Fixture]) -> Iterator[tuple[Fixture, Record]]:
        with _callers_random_state_kept(), Watchdog(self.turn_seconds):
            for fixture in fixtures:
                yield fixture, self._play(fixture)
