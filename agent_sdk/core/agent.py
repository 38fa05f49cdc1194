"""The base of every agent."""

import inspect
import random
from abc import abstractmethod
from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, Generic, Self, TypeVar

from agent_sdk.core.errors import UsageError
from agent_sdk.core.seat import CONSTRUCTORS, AgentSeat, Call, Member, bring_up_to_date, current_seat, member_of

T = TypeVar("T")


def _seated(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    """The method, made to bring an inner agent up to date before it runs."""

    @wraps(method)
    def seated(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        seat = AgentSeat.running.get()
        if seat is not None and seat.present is self:
            return method(self, *args, **kwargs) if args or kwargs else method(self)  # unpacking is slow
        member = member_of(self)
        if member is None or member.answers or member.runs_at_once(self, name):
            return method(self, *args, **kwargs)
        return member.call(self, Call(method, name, args, kwargs))

    seated._arena_written = method  # type: ignore[attr-defined]
    return seated


def as_written(method: Any) -> Any:
    """A method of an agent class as its author wrote it."""
    return getattr(method, "_arena_written", method)


class FromSeat(Generic[T]):
    """An attribute, such as `history`, that is about the running seat. A student's own of the same name hides it."""

    def __init__(self, stored_as: str) -> None:
        self._stored_as = stored_as

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, agent: Any, owner: type | None = None) -> T:
        if agent is None:
            return self  # type: ignore[return-value]
        seat = AgentSeat.running.get()
        if seat is None or seat.present is not agent:
            bring_up_to_date(agent)
        try:
            return getattr(agent, self._stored_as)  # type: ignore[no-any-return]
        except AttributeError:
            raise AttributeError(f"{agent.name} isn't in a game, so it has no {self._name} yet") from None


class _Rng:
    """The seat's random numbers, the same whenever the game is played again."""

    def __get__(self, agent: Any, owner: type | None = None) -> random.Random:
        if agent is None:
            return self  # type: ignore[return-value]
        seat = AgentSeat.running.get()
        if seat is None or seat.present is not agent:
            member = member_of(agent)
            seat = member.seat if member else current_seat()
        if agent._arena_rng is None:
            agent._arena_rng = seat.rng if seat else random.Random()
        return agent._arena_rng  # type: ignore[no-any-return]


class Agent:
    """One seat's player for one game. Subclass the agent class of a game, not this one.

    Names that start with `_arena_` belong to the platform, so that a student's own can't collide with them.
    """

    name: str = "Agent"
    """What standings call the agent. If the class sets none, `__init__` may; else it is the class's name."""

    rng = _Rng()

    _arena_named: ClassVar[bool] = False
    _arena_member: Member | None = None
    _arena_seat_id: str | None = None
    _arena_informed: frozenset[str] = frozenset()
    _arena_kind: Any = None
    _arena_rng: random.Random | None = None
    _arena_settings: Any = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls._arena_named = "name" in vars(cls)
        if not cls._arena_named:
            cls.name = cls.__name__
        own = [name for name in vars(cls) if name in CONSTRUCTORS or not name.startswith("_")]
        # A mixin that is no agent may bring a game's method, such as `update`.
        inherited = [name for base in cls.__mro__[1:] if issubclass(base, Agent) for name in vars(base)]
        for name in {*own, *(name for name in inherited if not name.startswith("_"))}:
            method = next(vars(base)[name] for base in cls.__mro__ if name in vars(base))
            if inspect.isfunction(method) and as_written(method) is method:
                setattr(cls, name, _seated(name, method))

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        agent = super().__new__(cls)
        if seat := current_seat():
            seat.add_new(agent)
        return agent

    def __setstate__(self, state: Any) -> None:
        """A pickle's agent takes the seat at which it is loaded. A copy made during a game is only a snapshot."""
        own, slots = state if isinstance(state, tuple) else (state, {})
        getattr(super(), "__setstate__", vars(self).update)(self._arena_upgraded(dict(own or {})))
        for key, value in slots.items():
            setattr(self, key, value)
        self._arena_member = None
        if seat := current_seat():
            seat.members.pop(id(self), None)
            self._arena_rng = None  # or every copy would draw the same numbers
            if seat.agent is None or (own or {}).get("_arena_seat_id") != seat.id:
                seat.add(self).enter(self)

    def _arena_upgraded(self, state: dict[str, Any]) -> dict[str, Any]:
        """Pickles of 1.0.0 and 1.1.0 hold the seat's values under public names, where they would hide the seat's."""
        for name, value in list(state.items()):
            is_own_method = inspect.ismethod(value) and value.__self__ is self and value.__name__ == name
            if is_own_method or (name in ("rng", "history") and value is state.get(f"_arena_{name}")):
                del state[name]
        return state

    def __init__(self) -> None:
        """Nothing happens here, so a subclass need not call it."""

    def get_settings(self) -> Any:
        """The game's settings as attributes, such as `players`. `arena game show` lists them."""
        if self._arena_settings is None:
            raise UsageError(f"{self.name} isn't in a game; call get_settings() from its methods while it plays")
        if isinstance(self._arena_settings, dict):  # as they come from a wire
            self._arena_settings = self._arena_kind.Settings.model_validate(self._arena_settings)
        return self._arena_settings

    __init__ = _seated("__init__", __init__)
    get_settings = _seated("get_settings", get_settings)


class GameAgent(Agent):
    """Plays a game that brings no agent class of its own. Write `get_action`."""

    @abstractmethod
    def get_action(self, observation: Any) -> Any:
        """Return the action for this turn."""
        raise NotImplementedError

    def game_over(self, observation: Any) -> None:
        """Called with what the seat knows after the last turn."""


AgentFactory = Callable[[], Agent]
