"""The games as reinforcement-learning environments.

The two environments need the extra `rl`. `observe` and `act` don't, so a submitted agent can use them.
"""

from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from agent_sdk.core.agent import Agent, AgentFactory
from agent_sdk.core.encoding import Encoding, Vector
from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Game
from agent_sdk.core.seat import bring_up_to_date
from agent_sdk.core.text import show
from agent_sdk.games.registry import GameName, open_game

if TYPE_CHECKING:
    from agent_sdk.rl.environments import GymEnv, ParallelEnv

__all__ = ["act", "gym_env", "observe", "parallel_env"]


def _require_extra() -> None:
    if not (find_spec("gymnasium") and find_spec("pettingzoo")):
        raise UsageError("the environments need the extra `rl`: pip install '.[rl]' in a clone")


def _encoding(kind: type[Game]) -> Encoding:
    if kind.encoding is None:
        raise UsageError(f"{kind.kind} has no learning environment, since its class gives no `encoding`")
    return kind.encoding


def parallel_env(game: GameName, *, settings: Mapping[str, Any] | None = None) -> "ParallelEnv":
    """A PettingZoo parallel environment in which every seat learns."""
    _require_extra()
    from agent_sdk.rl.environments import ParallelEnv

    rules = open_game(game, settings)
    return ParallelEnv(rules, _encoding(type(rules)))


def gym_env(
    game: GameName,
    opponents: Iterable[AgentFactory],
    *,
    seat: int = 0,
    settings: Mapping[str, Any] | None = None,
) -> "GymEnv":
    """A Gymnasium environment for one seat, with an agent class in each of the others."""
    _require_extra()
    from agent_sdk.rl.environments import GymEnv

    rules = open_game(game, settings)
    return GymEnv(rules, _encoding(type(rules)), opponents, seat)


def _encoding_of(agent: Agent) -> Encoding:
    if not isinstance(agent, Agent):
        raise UsageError(f"{show(agent)} is not an agent object; pass self, from one of the agent's own methods")
    bring_up_to_date(agent)
    if agent._arena_kind is None:
        raise UsageError(f"{agent.name} isn't in a game; call observe() and act() from its methods while it plays")
    return _encoding(agent._arena_kind)


def observe(agent: Agent) -> Vector:
    """What an environment would show at this point of the agent's game."""
    return _encoding_of(agent).observe(agent)


def act(agent: Agent, action: Any) -> Any:
    """An environment's action as what the agent's own method should return."""
    return _encoding_of(agent).act(agent, action)
