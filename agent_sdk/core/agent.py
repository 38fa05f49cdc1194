"""The base of every agent."""

import random
from abc import abstractmethod
from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property
from typing import Any, Self

from agent_sdk.core.seeding import Seed

# How the seat reaches an agent before its __init__, whoever calls the constructor.
_sitting_down: ContextVar[tuple[Any, Seed, Any] | None] = ContextVar("sitting_down", default=None)


class Agent:
    """One seat's player for one game. Subclass the agent class of a game, not this one.

    Names that start with `_arena_` belong to the platform, so that a student's own can't collide with them.
    """

    name: str = "Agent"
    """What standings call the agent. It defaults to the class's name."""

    _arena_kind: Any = None
    _arena_seed: Seed | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "name" not in vars(cls):
            cls.name = cls.__name__

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        agent = super().__new__(cls)
        if (seat := _sitting_down.get()) is not None:
            agent._arena_kind, agent._arena_seed, observation = seat
            agent._arena_kind.inform(agent, observation)
        return agent

    def __init__(self) -> None:
        """Nothing happens here, so a subclass need not call it."""

    @cached_property
    def rng(self) -> random.Random:
        """The agent's own random numbers, the same whenever the game is played again."""
        return random.Random(None if self._arena_seed is None else int(self._arena_seed, 16))


class GameAgent(Agent):
    """Plays a game that brings no agent class of its own. Write `get_action`."""

    @abstractmethod
    def get_action(self, observation: Any) -> Any:
        """Return the action for this turn."""
        raise NotImplementedError

    def game_over(self, observation: Any) -> None:
        """Called with what the seat knows after the last turn."""


AgentFactory = Callable[[], Agent]


def make_agent(factory: AgentFactory, kind: Any, seed: Seed, observation: Any) -> Agent:
    token = _sitting_down.set((kind, seed, observation))
    try:
        return factory()
    finally:
        _sitting_down.reset(token)
