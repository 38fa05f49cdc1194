"""PettingZoo's and Gymnasium's interfaces over a Table."""

from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

from agent_sdk.agents.player import Player
from agent_sdk.core.agent import AgentFactory, make_agent
from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Game
from agent_sdk.core.seeding import derive
from agent_sdk.core.text import show
from agent_sdk.referee.table import Table
from agent_sdk.referee.turns import play_turn
from agent_sdk.rl.encodings import Vector, encoding_for
from agent_sdk.tournament.field import as_contenders

Info = dict[str, Any]

_OVER = "no game is in progress; call reset() first"


class _Episode:
    def __init__(self, game: Game, chance: np.random.Generator, opponents: Mapping[int, AgentFactory]) -> None:
        seed = chance.bytes(16).hex()
        self.table = Table(game, seed)
        self._encoding = encoding_for(game.agent_type)
        self._opponents = {seat: Player(factory, derive(seed, seat)) for seat, factory in opponents.items()}
        self._learners = {
            seat: make_agent(game.agent_type, seed, observation)
            for seat, observation in enumerate(self.table.observations)
            if seat not in opponents
        }

    def observe(self, seat: int) -> Vector:
        return self._encoding.observe(self._learners[seat])

    def step(self, actions: Mapping[int, Any]) -> dict[int, tuple[float, Info]]:
        """Each learner's reward and info. An action that breaks the rules is scored as it is anywhere else."""
        table, known = self.table, len(self.table.faults)
        moves = {seat: self._encoding.act(agent, actions[seat]) for seat, agent in self._learners.items()}
        for seat in table.seated:
            if seat in moves:
                table.submit(seat, moves[seat])
            else:
                play_turn(table, seat, self._opponents[seat])
        faults = {fault.seat: fault.message for fault in table.faults[known:]}
        own = {seat: {"fault": faults.pop(seat)} for seat in moves if seat in faults}
        others: Info = {"opponent_faults": faults} if faults else {}
        return {
            seat: (self._encoding.follow(agent, table, seat), others | own.get(seat, {}))
            for seat, agent in self._learners.items()
        }


class ParallelEnv(pettingzoo.ParallelEnv):  # type: ignore[misc]
    def __init__(self, game: Game) -> None:
        self.metadata = {"name": f"{game.id}_v{game.rules_version}", "render_modes": []}
        self.render_mode = None
        self.possible_agents = [f"player_{seat}" for seat in range(game.players)]
        self.agents: list[str] = []
        self._game = game
        encoding = encoding_for(game.agent_type)
        self._spaces = {name: encoding.spaces(game, seat) for seat, name in enumerate(self.possible_agents)}
        self._chance = np.random.default_rng()

    def observation_space(self, agent: str) -> Any:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> Any:
        return self._spaces[agent][1]

    def _observations(self) -> dict[str, Vector]:
        return {name: self._episode.observe(seat) for seat, name in enumerate(self.possible_agents)}

    def reset(self, seed: int | None = None, options: Info | None = None) -> tuple[dict[str, Vector], dict[str, Info]]:
        if seed is not None:
            self._chance = np.random.default_rng(seed)
        self._episode = _Episode(self._game, self._chance, {})
        self.agents = list(self.possible_agents)
        return self._observations(), {name: {} for name in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        names = self.agents
        if not names:
            raise UsageError(_OVER)
        if not isinstance(actions, Mapping):
            raise UsageError(f"the actions are {show(actions)}; they must be a dict with an action for each player")
        if missing := [name for name in names if name not in actions]:
            raise UsageError(f"there is no action for {', '.join(missing)}")
        results = self._episode.step({seat: actions[name] for seat, name in enumerate(names)})
        rewards, infos = (dict(zip(names, column, strict=True)) for column in zip(*results.values(), strict=True))
        finished = self._episode.table.finished
        self.agents = [] if finished else names
        return self._observations(), rewards, dict.fromkeys(names, finished), dict.fromkeys(names, False), infos


class GymEnv(gymnasium.Env[Vector, Any]):
    def __init__(self, game: Game, opponents: Iterable[AgentFactory], seat: int) -> None:
        field = as_contenders(opponents, game)
        if len(field) != game.players - 1:
            raise UsageError(f"{game.id} needs {game.players - 1} opponents, and there are {len(field)}")
        if not isinstance(seat, int | np.integer) or seat not in range(game.players):
            raise UsageError(f"the seat is {show(seat)}; it must be from 0 to {game.players - 1}")
        self.observation_space, self.action_space = encoding_for(game.agent_type).spaces(game, seat)
        self._game = game
        self._seat = seat
        self._opponents = {index + (index >= seat): each.factory for index, each in enumerate(field)}
        self._episode: _Episode | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Vector, Info]:
        super().reset(seed=seed)
        self._episode = _Episode(self._game, self.np_random, self._opponents)
        return self._episode.observe(self._seat), {}

    def step(self, action: Any) -> tuple[Vector, float, bool, bool, Info]:
        if self._episode is None or self._episode.table.finished:
            raise UsageError(_OVER)
        reward, info = self._episode.step({self._seat: action})[self._seat]
        return self._episode.observe(self._seat), reward, self._episode.table.finished, False, info
