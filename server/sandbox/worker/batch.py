"""The driver of hosted seats, as it runs on a worker. It plays a batch, and keeps children from game to game."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import NamedTuple, Protocol

from agent_sdk.agents.faults import Fault
from agent_sdk.agents.player import Player
from agent_sdk.agents.samples import sample_for
from agent_sdk.core.seeding import Seed
from agent_sdk.referee.table import Table
from agent_sdk.referee.turns import Seat, play_out
from agent_sdk.tournament.field import BrokenFactory
from server.sandbox.errors import Crowded, PlatformError
from server.sandbox.worker.jobs import BATCH_SECONDS, Code, GameJob, Lacking, Outcome, Seating, unpack_game
from server.sandbox.worker.memory_budget import GameMemoryMonitor
from server.sandbox.worker.seat import HostedSeat, SeatLimits
from server.sandbox.worker.seat_process import SeatProcess
from server.sandbox.worker.unpacked import Unpacked, UnpackedSubmissions
from server.store.played import PlayedGame


class SeatLauncher(Protocol):
    unpacked: UnpackedSubmissions

    def start(self, code: Unpacked, limits: SeatLimits, games: int = 1) -> SeatProcess:
        """A process for at most so many games."""


class _Agent(NamedTuple):
    """Two entrants with the same code are two agents, with a child each."""

    position: int
    code: Code


class _Child(NamedTuple):
    seat: HostedSeat
    deals: frozenset[Seed]
    """Those that it has seen."""


def _agents_of(seating: Seating) -> dict[int, _Agent]:
    """By seat, the uploaded ones."""
    pairs = enumerate(zip(seating.fixture.positions, seating.seats, strict=True))
    return {seat: _Agent(position, code) for seat, (position, code) in pairs if isinstance(code, Code)}


class _Batch:
    def __init__(self, launcher: SeatLauncher, job: GameJob, unpacked: Mapping[str, Unpacked]) -> None:
        self._launcher, self._job, self._unpacked = launcher, job, unpacked
        self._game = unpack_game(job.game)
        self._children: dict[_Agent, _Child] = {}
        self._never_kept: set[_Agent] = set()
        """Those that have faulted in a kept child. Some code can't be imported twice in one process."""

    def close(self) -> None:
        while self._children:
            self._children.popitem()[1].seat.close()

    def play(self, seating: Seating, *, last: bool) -> Outcome:
        """A fault that ends a kept child's game may be an earlier game's doing. Then fresh children play it again."""
        began, agents = time.thread_time(), _agents_of(seating)
        costs: defaultdict[int, float] = defaultdict(float)
        replayed_for: set[int] = set()
        while True:
            table, hosted = self._play_once(seating, agents)
            for seat, own in hosted.items():
                costs[seat] += own.cost
            if not (doubtful := {seat for seat, own in hosted.items() if own.kept and own.out}):
                break
            replayed_for |= doubtful
            self._never_kept |= {agents[seat] for seat in doubtful}
            self.close()
        faulted = {fault.seat for fault in table.faults}
        for seat, own in hosted.items():
            if last or seat in faulted or agents[seat] in self._never_kept or not own.is_fit_to_keep():
                self._children.pop(agents[seat]).seat.close()
        fixture, outputs = seating.fixture, {seat: own.take_output() for seat, own in hosted.items()}
        if table.to_move:
            played = PlayedGame.cut_short(fixture, table.faults, outputs)
        else:
            usage = {seat: own.used for seat, own in hosted.items()}
            played = PlayedGame.of(fixture, table.record(seating.names, fixture.agent_seeds()), outputs, usage)
        names = {seat: own.name for seat, own in hosted.items() if own.name}
        return Outcome(played, names, dict(costs), sum(costs.values()) + time.thread_time() - began, replayed_for)

    def _play_once(self, seating: Seating, agents: Mapping[int, _Agent]) -> tuple[Table, dict[int, HostedSeat]]:
        game, job, deal, seeds = self._game, self._job, seating.fixture.seed, seating.fixture.agent_seeds()
        for agent, child in list(self._children.items()):
            if deal in child.deals or agent not in agents.values():
                self._children.pop(agent).seat.close()
        table = Table(game, deal)
        seats: list[Seat] = []
        hosted: dict[int, HostedSeat] = {}
        with closing(GameMemoryMonitor(job.memory_budget)) as monitor:
            for seat, occupant in enumerate(seating.seats):
                if not isinstance(occupant, Code):
                    make = BrokenFactory(occupant) if isinstance(occupant, Fault) else sample_for(occupant, game.terms)
                    seats.append(Player.at(game, make, seeds[seat]))
                    continue
                opening = {"terms": vars(game.terms), "main": occupant.main, "seed": seeds[seat]}
                if kept := self._children.get(agents[seat]):
                    child = _Child(kept.seat.pass_on(monitor, opening, table.plain), kept.deals | {deal})
                else:
                    process = self._launcher.start(self._unpacked[occupant.digest], job.limits, len(job.batch))
                    child = _Child(HostedSeat(process, job.limits, monitor, opening, table.plain), frozenset({deal}))
                self._children[agents[seat]], hosted[seat] = child, child.seat
                seats.append(child.seat)
            play_out(table, seats, until_fault_of=hosted.keys() if job.trial else ())
        return table, hosted


def _play(batch: _Batch, job: GameJob, must_give_way: Callable[[], bool]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for number, seating in enumerate(job.batch, 1):
        try:
            outcomes.append(batch.play(seating, last=number == len(job.batch)))
        except Crowded:
            if not outcomes:
                raise
            break
        if must_give_way() or sum(each.cost for each in outcomes) >= BATCH_SECONDS:
            break
    return outcomes


def play_on(
    launcher: SeatLauncher, job: GameJob, must_give_way: Callable[[], bool] = lambda: False
) -> list[Outcome] | Lacking:
    """The outcomes of the batch's first games: at least one, and all of them unless it takes long or must give way."""
    digests = list(dict.fromkeys(agent.code.digest for each in job.batch for agent in _agents_of(each).values()))
    try:
        unpacked = launcher.unpacked.take(digests, job.archives)
        lacking = [digest for digest in digests if digest not in unpacked]
        if lacking:
            return Lacking(lacking)
        with closing(_Batch(launcher, job, unpacked)) as batch:
            return _play(batch, job, must_give_way)
    except OSError as error:
        raise PlatformError(f"a worker failed: {error.strerror}") from None
