"""PettingZoo's and Gymnasium's interfaces over a Table."""

from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

from agent_sdk.agents.player import Player
from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.encoding import Encoding, Vector
from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Game
from agent_sdk.core.seat import AgentSeat
from agent_sdk.core.seeding import derive
from agent_sdk.core.text import show
from agent_sdk.referee.table import Table
from agent_sdk.tournament.field import as_contenders

Info = dict[str, Any]

_OVER = "no game is in progress; call reset() first"


class _Learner(AgentSeat):
    """A seat whose moves come from outside. A bare agent of the game's class keeps what it is told."""

    def show(self, observation: Any) -> None:
        if self.agent is None:
            self.choose(self.make(self.kind.agent_type, observation))
        else:
            self.tell(observation, self.kind.inform)


class _Episode:
    """One game, which stops whenever a learner is to move."""

    def __init__(
        self, game: Game, encoding: Encoding, chance: np.random.Generator, opponents: Mapping[int, AgentFactory]
    ) -> None:
        self._seed, self._encoding = chance.bytes(16).hex(), encoding
        self.table = Table(game, self._seed)
        self._opponents = {seat: Player.at(game, each, derive(self._seed, seat)) for seat, each in opponents.items()}
        self._learners: dict[int, _Learner] = {}
        self._rewards = {seat: 0.0 for seat in range(game.players) if seat not in opponents}
        self._faults_told = 0
        self._await_learners()

    def _play(self, moves: Mapping[int, Any]) -> None:
        table = self.table
        table.play(
            {
                seat: self._opponents[seat].act(observation) if seat in self._opponents else moves[seat]
                for seat, observation in table.to_move.items()
            }
        )
        for seat in self._rewards:
            self._rewards[seat] += self._encoding.reward(table.state, seat)

    def _await_learners(self) -> None:
        table, kind = self.table, type(self.table.game)
        while table.to_move and table.to_move.keys() <= self._opponents.keys():
            self._play({})
        for seat in self._rewards.keys() & (table.to_move or self._rewards):
            observation = table.to_move[seat] if table.to_move else table.last_observation(seat)
            if seat not in self._learners:
                self._learners[seat] = _Learner(kind, self._seed, table.game.settings)
            learner = self._learners[seat]
            learner.run(learner.show, observation)

    def observe(self, seat: int) -> Vector:
        """What the seat knew when it was last to move; zeros before its first turn."""
        if seat not in self._learners:
            return np.zeros(self._encoding.spaces(self.table.game, seat)[0].shape, np.float32)
        return self._encoding.observe(self._learners[seat].agent)

    def waiting(self, seat: int) -> Info:
        return {"waiting": True} if self.table.to_move and seat not in self.table.to_move else {}

    def step(self, actions: Mapping[int, Any]) -> dict[int, tuple[float, Info]]:
        """Each learner's reward and info. An action that breaks the rules is scored as it is anywhere else."""
        table = self.table
        if movers := actions.keys() & table.to_move:
            self._play({seat: self._encoding.act(self._learners[seat].agent, actions[seat]) for seat in movers})
            self._await_learners()
        faults = {fault.seat: fault.message for fault in table.faults[self._faults_told :]}
        rewards, self._rewards, self._faults_told = self._rewards, dict.fromkeys(self._rewards, 0.0), len(table.faults)
        own = {seat: {"fault": faults.pop(seat)} for seat in rewards if seat in faults}
        others: Info = {"opponent_faults": faults} if faults else {}
        return {seat: (reward, others | own.get(seat, {}) | self.waiting(seat)) for seat, reward in rewards.items()}


class ParallelEnv(pettingzoo.ParallelEnv):  # type: ignore[misc]
    def __init__(self, game: Game, encoding: Encoding) -> None:
        self.metadata = {"name": f"{game.id}_v{game.rules_version}", "render_modes": []}
        self.render_mode = None
        self.possible_agents = [f"player_{seat}" for seat in range(game.players)]
        self.agents: list[str] = []
        self._game = game
        self._encoding = encoding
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
        self._episode = _Episode(self._game, self._encoding, self._chance, {})
        self.agents = list(self.possible_agents)
        return self._observations(), {name: self._episode.waiting(seat) for seat, name in enumerate(self.agents)}

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        names = self.agents
        if not names:
            raise UsageError(_OVER)
        if not isinstance(actions, Mapping):
            raise UsageError(f"the actions are {show(actions)}; they must be a dict with an action for each player")
        if missing := [names[seat] for seat in self._episode.table.to_move if names[seat] not in actions]:
            raise UsageError(f"there is no action for {', '.join(missing)}")
        results = self._episode.step({seat: actions.get(name) for seat, name in enumerate(names)})
        rewards, infos = (dict(zip(names, column, strict=True)) for column in zip(*results.values(), strict=True))
        finished = not self._episode.table.to_move
        self.agents = [] if finished else names
        return self._observations(), rewards, dict.fromkeys(names, finished), dict.fromkeys(names, False), infos


class GymEnv(gymnasium.Env[Vector, Any]):
    def __init__(self, game: Game, encoding: Encoding, opponents: Iterable[AgentFactory], seat: int) -> None:
        field = as_contenders(opponents, game)
        if len(field) != game.players - 1:
            raise UsageError(f"{game.id} needs {game.players - 1} opponents, and there are {len(field)}")
        if not isinstance(seat, int | np.integer) or seat not in range(game.players):
            raise UsageError(f"the seat is {show(seat)}; it must be from 0 to {game.players - 1}")
        self.observation_space, self.action_space = encoding.spaces(game, seat)
        self._encoding = encoding
        self._playing = False
        self._game = game
        self._seat = seat
        self._opponents = {index + (index >= seat): each.factory for index, each in enumerate(field)}
        self._episode: _Episode | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Vector, Info]:
        super().reset(seed=seed)
        self._episode = _Episode(self._game, self._encoding, self.np_random, self._opponents)
        self._playing = True  # even if the game ended before this seat could move: one step then gives its score
        return self._episode.observe(self._seat), {}

    def step(self, action: Any) -> tuple[Vector, float, bool, bool, Info]:
        if self._episode is None or not self._playing:
            raise UsageError(_OVER)
        reward, info = self._episode.step({self._seat: action})[self._seat]
        self._playing = bool(self._episode.table.to_move)
        return self._episode.observe(self._seat), reward, not self._playing, False, info
