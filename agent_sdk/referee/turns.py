"""Playing a whole game among local or hosted seats."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from agent_sdk.agents.faults import Fault
from agent_sdk.agents.player import Move, Player
from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.game import Game
from agent_sdk.core.seeding import Seed
from agent_sdk.referee.record import Record
from agent_sdk.referee.table import Table


class Seat(Protocol):
    """A seat that answers when it is called: a `Player` in this process, or a pipe to one in another."""

    def act(self, observation: Any, /) -> Any:
        """An action to check, or a `Move`."""

    def finish(self, observation: Any, /) -> None: ...

    def locate(self) -> str | None: ...


def play_out(table: Table, seats: Sequence[Seat], until_fault_of: Collection[int] = ()) -> None:
    """To the end of the game, or of the first turn in which one of the given seats faults."""

    def locate(seat: int) -> str | None:
        return seats[seat].locate()

    asks, judged = [seat.act for seat in seats], 0
    while table.to_move:
        table.step(asks, locate)
        if until_fault_of and table.to_move and any(fault.seat in until_fault_of for fault in table.faults[judged:]):
            return
        judged = len(table.faults)
    for seat in sorted(table.seated) if table.game.shows_ending else ():
        seats[seat].finish(table.last_observation(seat))


@dataclass(frozen=True)
class TimeLimits:
    """An upload's, for one game."""

    cpu_seconds: float
    wall_seconds: float

    def fault_for(self, cpu_seconds: float, wall_seconds: float) -> Fault | None:
        """The fault of an agent that has used this much of each, if that is too much."""
        if cpu_seconds > self.cpu_seconds:
            limit = f"{self.cpu_seconds:g} s of CPU a game, imports included"
        elif wall_seconds > self.wall_seconds:
            limit = f"{self.wall_seconds:g} s of waiting a game"
        else:
            return None
        return Fault("timeout", f"the agent passed its limit of {limit}")


class _TimedSeat:
    """A local seat that is held to an upload's limits, as far as can be told after each turn."""

    def __init__(self, player: Player, limits: TimeLimits) -> None:
        self._player, self._limits = player, limits
        self._cpu = self._wall = 0.0

    def finish(self, observation: Any) -> None:
        self._player.finish(observation)

    def locate(self) -> str | None:
        return self._player.locate()

    def act(self, observation: Any) -> Any:
        cpu, wall = time.process_time(), time.perf_counter()
        action = self._player.act(observation)
        self._cpu += time.process_time() - cpu
        self._wall += time.perf_counter() - wall
        if isinstance(action, Move) and action.fault:
            return action
        fault = self._limits.fault_for(self._cpu, self._wall)
        return Move(None, fault) if fault else action


def play_local(
    game: Game,
    seed: Seed,
    agent_seeds: Sequence[Seed],
    factories: Sequence[AgentFactory],
    names: Sequence[str],
    limits: TimeLimits | None = None,
) -> Record:
    """Play one game in this process. The lists are by seat."""
    table = Table(game, seed)
    players = [Player.at(game, *seat) for seat in zip(factories, agent_seeds, strict=True)]
    play_out(table, [_TimedSeat(player, limits) for player in players] if limits else players)
    for player in players:
        player.vacate()
    return table.record(names, agent_seeds)
