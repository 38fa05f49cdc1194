"""Playing a whole game among local or hosted seats."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol

from agent_sdk.agents.player import Player
from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.game import Game
from agent_sdk.core.seeding import Seed
from agent_sdk.referee.record import Record
from agent_sdk.referee.table import Table


class Seat(Protocol):
    """A seat that answers when it is called: a `Player` in this process, or a pipe to one in another."""

    def act(self, observation: Any, /) -> Any:
        """An action to check, or a `Reply`."""

    def finish(self, observation: Any, /) -> None: ...

    def locate(self) -> str | None: ...


def play_out(table: Table, seats: Sequence[Seat], until_fault_of: Collection[int] = ()) -> None:
    """To the end of the game, or of the first turn in which one of the given seats faults."""
    acts, judged = {number: seat.act for number, seat in enumerate(seats)}, 0
    while table.to_move:
        table.play_on(acts, lambda seat: seats[seat].locate(), pause=bool(until_fault_of))
        if table.to_move and any(fault.seat in until_fault_of for fault in table.faults[judged:]):
            return
        judged = len(table.faults)
    for seat in sorted(table.seated) if table.game.shows_ending else ():
        seats[seat].finish(table.last_observation(seat))


def play_local(
    game: Game, seed: Seed, agent_seeds: Sequence[Seed], factories: Sequence[AgentFactory], names: Sequence[str]
) -> Record:
    """Play one game in this process. The lists are by seat."""
    table = Table(game, seed)
    play_out(table, [Player(type(game), *seat) for seat in zip(factories, agent_seeds, strict=True)])
    return table.record(names, agent_seeds)
