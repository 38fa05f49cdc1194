"""What a worker is asked to play, and what it answers."""

import json
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from agent_sdk.agents.faults import Fault
from agent_sdk.core.errors import UnknownGame
from agent_sdk.core.game import Game, GameSpec
from agent_sdk.games.registry import fingerprint, kind_named, restore_game
from agent_sdk.tournament.dealing import Fixture
from server.sandbox.errors import PlatformError
from server.sandbox.support import SandboxOptions
from server.sandbox.worker.memory_budget import MemoryBudget
from server.sandbox.worker.seat import SeatLimits
from server.store.played import PlayedGame

BATCH_SECONDS = 1.0
"""A batch that has cost this much begins no further game. By then its forks hardly count."""


class Code(NamedTuple):
    """An uploaded agent: its archive's digest, and FILE or FILE:Class within it."""

    digest: str
    main: str


class Seating(NamedTuple):
    """Who plays one game of a batch."""

    fixture: Fixture
    seats: Sequence[Code | str | Fault]
    """Uploaded code, a house bot's name, or the fault of a seat that forfeits."""
    names: Sequence[str]


@dataclass(frozen=True)
class GameJob:
    """A batch of games, with all that a worker needs to play them. Workers have no database and share no disk.

    An agent's process lasts at most for the batch. So whatever is ranked or judged has a batch of one.
    """

    game: bytes
    batch: Sequence[Seating]
    limits: SeatLimits
    options: SandboxOptions = field(default_factory=SandboxOptions)
    archives: Mapping[str, bytes] = field(default_factory=dict)
    memory_budget: MemoryBudget = field(default_factory=MemoryBudget)
    trial: bool = False
    """If so, it ends at the first fault of uploaded code."""


class Lacking(NamedTuple):
    """The worker's answer when it needs these archives sent along with the job."""

    digests: list[str]


class Outcome(NamedTuple):
    played: PlayedGame
    agent_names: dict[int, str]
    """What the uploaded agents call themselves, by seat."""
    seat_costs: Mapping[int, float]
    """The `HostedSeat.cost` of each uploaded agent."""
    cost: float
    """Those, and the worker's own CPU time."""
    replayed_for: Collection[int] = ()
    """The seats whose fault in a kept child had the game played again."""


def pack_game(game: Game) -> bytes:
    return zlib.compress(json.dumps([vars(game.spec), fingerprint(type(game))]).encode())


@lru_cache(maxsize=8)
def unpack_game(packed: bytes) -> Game:
    """Only this machine's own code is ever run; the job just says which it must be."""
    fields, wanted = json.loads(zlib.decompress(packed))
    spec = GameSpec(**fields)
    try:
        kind = kind_named(spec.kind)
    except UnknownGame:
        raise PlatformError(
            f"a worker lacks the game {spec.kind}; install it there, or list it in ARENA_GAMES"
        ) from None
    if (fingerprint(kind), kind.rules_version) != (wanted, spec.rules_version):
        raise PlatformError(
            f"a worker has other code for the game {spec.kind} than the server; give both the same, and restart them"
        )
    return restore_game(spec)
