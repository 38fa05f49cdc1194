"""Playing a game while noting all that each seat is shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agent_sdk.agents.player import Player
from agent_sdk.agents.samples import house_bots
from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.chance import Chance
from agent_sdk.core.game import Game
from agent_sdk.core.plain import Plain, through_json
from agent_sdk.core.seeding import Seed, derive
from agent_sdk.referee.record import Record
from agent_sdk.referee.table import Table

Replies = Callable[[Table], Mapping[int, Any]]


class Failed(Exception):
    """A check found something wrong with the game."""


@dataclass(frozen=True)
class Trace:
    record: Record
    seen: list[dict[int, Plain]]
    """For each seat, its observations by turn. The one after the last turn is there too."""

    def actions_of(self, seat: int) -> list[Plain]:
        return [turn[seat] for turn in self.record.actions]


def agent_seeds(game: Game, seed: Seed) -> list[Seed]:
    return [derive(seed, "agent", seat) for seat in range(game.players)]


def players(game: Game, seed: Seed, agents: Sequence[AgentFactory] = ()) -> list[Player]:
    """House bots fill the seats that `agents` leave."""
    seated: list[AgentFactory] = [*agents, *house_bots(game, game.players - len(agents))]
    if len(seated) < game.players:
        raise Failed("none of its bots can play with these settings")
    return [Player.at(game, *seat) for seat in zip(seated, agent_seeds(game, seed), strict=True)]


def replies_from(seated: Sequence[Player]) -> Replies:
    return lambda table: {seat: seated[seat].act(observation) for seat, observation in table.to_move.items()}


def trace(game: Game, chance: Chance, replies: Replies) -> Trace:
    table = Table(game, chance)
    seen: list[dict[int, Plain]] = [{} for _ in range(game.players)]
    while table.to_move:
        for seat, observation in table.to_move.items():
            seen[seat][table.turn] = through_json(table.plain(observation))
        table.play(replies(table))
    for seat, own in enumerate(seen):
        own[table.turn + 1] = through_json(table.plain(table.last_observation(seat)))
    return Trace(table.record(["bot"] * game.players, agent_seeds(game, chance.seed)), seen)


def among_bots(game: Game, seed: Seed, agents: Sequence[AgentFactory] = ()) -> Trace:
    return trace(game, Chance(seed, game.players), replies_from(players(game, seed, agents)))
