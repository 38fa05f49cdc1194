"""The base of every agent."""

import random
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Self

from agent_sdk.core.errors import UsageError
from agent_sdk.core.seeding import Seed
from agent_sdk.core.sitting import Callback, current_sitting, seat_of


class Agent:
    """One seat's player for one game. Subclass the agent class of a game, not this one.

    Names that start with `_arena_` belong to the platform, so that a student's own can't collide with them.
    """

    name: str = "Agent"
    """What standings call the agent. If the class sets none, `__init__` may; else it is the class's name."""

    _arena_named: ClassVar[bool] = False
    _arena_seat: Any = None
    _arena_inner: Any = ()
    _arena_kind: Any = None
    _arena_seed: Seed | None = None
    _arena_settings: Any = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls._arena_named = "name" in vars(cls)
        if not cls._arena_named:
            cls.name = cls.__name__

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        agent = super().__new__(cls)
        sitting, by_an_agent = current_sitting(Agent)
        if sitting is not None:
            sitting.welcome(agent, by_an_agent)
        return agent

    def __setstate__(self, state: Any) -> None:
        """A pickle's agent takes the seat at which it is loaded. A copy made during a game is only a snapshot."""
        sitting, link = seat_of(self), vars(self).get("_arena_seat")
        own, slots = state if isinstance(state, tuple) else (state, {})
        own = {key: value for key, value in (own or {}).items() if not isinstance(value, Callback)}
        getattr(super(), "__setstate__", vars(self).update)(own)
        for key, value in slots.items():
            setattr(self, key, value)
        vars(self)["_arena_seat"] = None
        if sitting is not None and sitting.agent is not None and own.get("_arena_game") == sitting.seed:
            sitting.dismiss(self)
        elif sitting is not None and "_arena_seed" in own:
            sitting.admit(self)
        else:
            vars(self)["_arena_seat"] = link

    def __init__(self) -> None:
        """Nothing happens here, so a subclass need not call it."""

    def get_settings(self) -> Any:
        """The game's settings as attributes, such as `players`. `arena game show` lists them."""
        if self._arena_settings is None:
            raise UsageError(f"{self.name} isn't in a game; call get_settings() from its methods while it plays")
        if isinstance(self._arena_settings, dict):  # from a wire, and perhaps from a newer server
            model = self._arena_kind.Settings
            known = {key: value for key, value in self._arena_settings.items() if key in model.model_fields}
            self._arena_settings = model.model_validate(known)
        return self._arena_settings

    @cached_property
    def rng(self) -> random.Random:
        """The agent's own random numbers, the same whenever the game is played again."""
        self._arena_rng = random.Random(None if self._arena_seed is None else int(self._arena_seed, 16))
        return self._arena_rng


class GameAgent(Agent):
    """Plays a game that brings no agent class of its own. Write `get_action`."""

    @abstractmethod
    def get_action(self, observation: Any) -> Any:
        """Return the action for this turn."""
        raise NotImplementedError

    def game_over(self, observation: Any) -> None:
        """Called with what the seat knows after the last turn."""


AgentFactory = Callable[[], Agent]
