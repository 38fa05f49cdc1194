"""The base of every agent."""

import random
from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property
from typing import Any, ClassVar, Self

from agent_sdk.core.seeding import Seed

# How the seed and the first observation reach an agent before its __init__, whoever calls the constructor.
_sitting_down: ContextVar[tuple[Seed, Any] | None] = ContextVar("sitting_down", default=None)


class Agent:
    """One seat's player for one game. Subclass the agent class of a game, not this one.

    Names that start with `_arena_` belong to the platform, so that a student's own can't collide with them.
    """

    name: str = "Agent"
    """What standings call the agent. It defaults to the class's name."""

    _arena_methods: ClassVar[dict[str, tuple[str, ...]]] = {}
    """The methods that a student must write, with their parameters."""

    _arena_seed: Seed | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "name" not in vars(cls):
            cls.name = cls.__name__

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        agent = super().__new__(cls)
        if (seat := _sitting_down.get()) is not None:
            agent._arena_seed = seat[0]
            agent._arena_begin(seat[1])
        return agent

    def __init__(self) -> None:
        """Nothing happens here, so a subclass need not call it."""

    @cached_property
    def rng(self) -> random.Random:
        """The agent's own random numbers, the same whenever the game is played again."""
        return random.Random(None if self._arena_seed is None else int(self._arena_seed, 16))

    def _arena_begin(self, observation: Any) -> None:
        """Take the first observation, before `__init__` runs."""

    def _arena_act(self, observation: Any) -> Any:
        """Take an observation and return the student's action, unchecked."""
        raise NotImplementedError

    def _arena_end(self, observation: Any) -> None:
        """Take the observation that follows the last turn."""


AgentFactory = Callable[[], Agent]


def make_agent(factory: AgentFactory, seed: Seed, observation: Any) -> Agent:
    token = _sitting_down.set((seed, observation))
    try:
        return factory()
    finally:
        _sitting_down.reset(token)
