"""The driver of hosted seats, as it runs on a worker."""

import json
import zlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, Protocol

from agent_sdk.agents.faults import Fault
from agent_sdk.agents.player import Player
from agent_sdk.agents.samples import sample_for
from agent_sdk.core.errors import UnknownGame
from agent_sdk.core.game import Game, GameSpec
from agent_sdk.games.registry import fingerprint, kind_named, restore_game
from agent_sdk.referee.table import Table
from agent_sdk.referee.turns import Seat, play_out
from agent_sdk.tournament.dealing import Fixture
from agent_sdk.tournament.field import BrokenFactory
from server.sandbox.errors import PlatformError
from server.sandbox.support import SandboxOptions
from server.sandbox.worker.memory_budget import GameMemoryMonitor, MemoryBudget
from server.sandbox.worker.seat import HostedSeat, SeatLimits
from server.sandbox.worker.seat_process import SeatProcess
from server.sandbox.worker.unpacked import Unpacked, UnpackedSubmissions
from server.store.played import PlayedGame


class Code(NamedTuple):
    """An uploaded agent: its archive's digest, and FILE or FILE:Class within it."""

    digest: str
    main: str


@dataclass(frozen=True)
class GameJob:
    """One game, with all that a worker needs to play it. Workers have no database and share no disk."""

    game: bytes
    fixture: Fixture
    seats: Sequence[Code | str | Fault]
    """Uploaded code, a house bot's name, or the fault of a seat that forfeits."""
    names: Sequence[str]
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


class SeatLauncher(Protocol):
    unpacked: UnpackedSubmissions

    def start(self, code: Unpacked, limits: SeatLimits) -> SeatProcess: ...


def _play(launcher: SeatLauncher, job: GameJob, unpacked: Mapping[str, Unpacked]) -> Outcome:
    game, seeds = unpack_game(job.game), job.fixture.agent_seeds()
    table = Table(game, job.fixture.seed)
    seats: list[Seat] = []
    hosted: dict[int, HostedSeat] = {}
    with ExitStack() as stack:
        monitor = stack.enter_context(closing(GameMemoryMonitor(job.memory_budget)))
        for seat, occupant in enumerate(job.seats):
            if isinstance(occupant, Code):
                opening = {"terms": vars(game.terms), "main": occupant.main, "seed": seeds[seat]}
                process = launcher.start(unpacked[occupant.digest], job.limits)
                hosted[seat] = HostedSeat(process, job.limits, monitor, opening, table.plain)
                stack.callback(hosted[seat].close)
                seats.append(hosted[seat])
            else:
                factory = BrokenFactory(occupant) if isinstance(occupant, Fault) else sample_for(occupant, game.terms)
                seats.append(Player.at(game, factory, seeds[seat]))
        play_out(table, seats, until_fault_of=hosted.keys() if job.trial else ())
    outputs = {seat: own.output for seat, own in hosted.items()}
    if table.to_move:
        played = PlayedGame.cut_short(job.fixture, table.faults, outputs)
    else:
        usage = {seat: own.used for seat, own in hosted.items()}
        played = PlayedGame.of(job.fixture, table.record(job.names, seeds), outputs, usage)
    return Outcome(played, {seat: own.name for seat, own in hosted.items() if own.name})


def play_on(launcher: SeatLauncher, job: GameJob) -> Outcome | Lacking:
    digests = [occupant.digest for occupant in job.seats if isinstance(occupant, Code)]
    try:
        unpacked = launcher.unpacked.take(digests, job.archives)
        lacking = [digest for digest in digests if digest not in unpacked]
        if lacking:
            return Lacking(lacking)
        return _play(launcher, job, unpacked)
    except OSError as error:
        raise PlatformError(f"a worker failed: {error.strerror}") from None
