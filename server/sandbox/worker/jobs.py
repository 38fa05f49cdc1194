"""The driver of hosted seats, as it runs on a worker."""

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from agent_sdk.agents.faults import Fault
from agent_sdk.agents.player import Player
from agent_sdk.agents.samples import sample_for
from agent_sdk.core.errors import UnknownGame
from agent_sdk.core.game import Game, GameSpec
from agent_sdk.core.plain import Plain
from agent_sdk.games.registry import fingerprint, kind_named, restore_game
from agent_sdk.referee.table import Table
from agent_sdk.referee.turns import Seat, play_out
from agent_sdk.tournament.dealing import Fixture
from agent_sdk.tournament.field import Faulting
from server.sandbox.errors import PlatformError
from server.sandbox.support import SandboxOptions
from server.sandbox.worker.launcher import Launcher
from server.sandbox.worker.memory_budget import MemoryBudget, TableMonitor
from server.sandbox.worker.seat import HostedSeat, SeatLimits
from server.sandbox.worker.unpacked import Unpacked
from server.store.played import PlayedGame, Used


class Code(NamedTuple):
    """An uploaded agent: its archive's digest, and FILE or FILE:Class within it."""

    digest: str
    main: str


@dataclass(frozen=True)
class Job:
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


class ProcessSeat(Seat, Protocol):
    """A seat whose agent has a process of its own."""

    @property
    def name(self) -> str | None: ...

    @property
    def output(self) -> str: ...

    @property
    def used(self) -> Used: ...

    def close(self) -> None: ...


def play_with(job: Job, host: Callable[[Code, Plain, Callable[[Any], Plain]], ProcessSeat]) -> Outcome:
    """`host` seats uploaded code, given its opening message and the way to make an observation plain."""
    game, seeds = unpack_game(job.game), job.fixture.agent_seeds()
    table = Table(game, job.fixture.seed)
    seats: list[Seat] = []
    hosted: dict[int, ProcessSeat] = {}
    with ExitStack() as stack:
        for seat, sitter in enumerate(job.seats):
            if isinstance(sitter, Code):
                opening = {"terms": vars(game.terms), "main": sitter.main, "seed": seeds[seat]}
                hosted[seat] = host(sitter, opening, table.plain)
                stack.callback(hosted[seat].close)
                seats.append(hosted[seat])
            else:
                factory = Faulting(sitter) if isinstance(sitter, Fault) else sample_for(sitter, game.terms)
                seats.append(Player.at(game, factory, seeds[seat]))
        play_out(table, seats, until_fault_of=hosted.keys() if job.trial else ())
    outputs = {seat: own.output for seat, own in hosted.items()}
    if table.to_move:
        played = PlayedGame.cut_short(job.fixture, table.faults, outputs)
    else:
        usage = {seat: own.used for seat, own in hosted.items()}
        played = PlayedGame.of(job.fixture, table.record(job.names, seeds), outputs, usage)
    return Outcome(played, {seat: own.name for seat, own in hosted.items() if own.name})


def _compile(launcher: Launcher, code: Unpacked) -> None:
    with (
        closing(TableMonitor(MemoryBudget())) as monitor,
        closing(HostedSeat(launcher.helper(()), code, SeatLimits(), monitor, {}, str)) as own,
    ):
        code.store_code(own.compile())


def play_on(launcher: Launcher, job: Job) -> Outcome | Lacking:
    digests = [sitter.digest for sitter in job.seats if isinstance(sitter, Code)]
    try:
        unpacked = launcher.unpacked.take(digests, job.archives)
        lacking = [digest for digest in digests if digest not in unpacked]
        if lacking:
            return Lacking(lacking)
        for each in unpacked.values():
            if not each.compiled:
                _compile(launcher, each)
        monitor = TableMonitor(job.memory_budget)

        def host(code: Code, opening: Plain, plain: Callable[[Any], Plain]) -> HostedSeat:
            own = unpacked[code.digest]
            return HostedSeat(launcher.helper(own.libraries), own, job.limits, monitor, opening, plain)

        with closing(monitor):
            return play_with(job, host)
    except OSError as error:
        raise PlatformError(f"a worker failed: {error.strerror}") from None
