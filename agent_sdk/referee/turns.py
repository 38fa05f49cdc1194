"""The driver of local seats: direct calls, nothing serialised."""

from collections.abc import Sequence

from agent_sdk.agents.player import Player, Raised
from agent_sdk.core.agent import Agent, AgentFactory
from agent_sdk.core.game import Game
from agent_sdk.core.seeding import Seed
from agent_sdk.referee.record import Record
from agent_sdk.referee.table import Table


def play_turn(table: Table, seat: int, player: Player) -> None:
    action = player.act(table.observations[seat])
    if type(action) is Raised:
        table.fault(seat, action.fault)
    else:
        table.submit(seat, action, player.locate)


def play_local(
    game: Game, seed: Seed, seeds: Sequence[Seed], factories: Sequence[AgentFactory], names: Sequence[str]
) -> Record:
    """Play one game. `factories` and `names` are by seat."""
    table = Table(game, seed)
    players = [Player(factory, own) for factory, own in zip(factories, seeds, strict=True)]
    table.play_out(players)
    if game.agent_type._arena_end is not Agent._arena_end:  # most games' agents never look
        for seat in table.seated:
            players[seat].finish(table.last_observations()[seat])
    return table.record(names, seeds)
