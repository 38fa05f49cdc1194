"""One seat of one game, from the agents' side: who sits there, and what they have been told.

Usually that is one new agent. But an agent may make others and play through them, and a factory may return an agent
that has played before. All of them must know the game as their seat does.
"""

import copy
import gc
import inspect
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from types import FrameType, FunctionType, MethodType
from typing import Any

from agent_sdk.core.seeding import Seed, derive

_SEARCHED_ITEMS = 200  # a longer list or dict is data, such as a table of values
_SEARCHED_DEPTH = 4
_ATOMS = frozenset({str, int, float, bool, type(None), FunctionType})  # passed over without a slow `isinstance`


class Link(weakref.ref[Any]):
    """A reference that is left out of copies and pickles."""

    def __reduce__(self) -> Any:
        return type(None), ()


def seat_of(agent: Any) -> "Sitting | None":
    link: Link | None = agent._arena_seat
    return None if link is None else link()


class Callback:
    """A method, such as `update`, of an inner agent. The platform calls it, unless the outer agent passes calls on."""

    def __init__(self, agent: Any, name: str) -> None:
        self._agent, self._name = agent, name
        self.holding = self._by_hand = False
        self._due: list[tuple[Any, ...]] = []
        self._made: tuple[Any, ...] | None = None

    def __reduce__(self) -> Any:
        return getattr, (self._agent, self._name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.holding:
            return self._due.append(args)
        made, self._made, self._by_hand = self._made, None, True
        if made is not None and list(map(id, made)) == list(map(id, (*args, *kwargs.values()))):
            return None  # the first time that it is passed on, the platform may have been quicker
        return getattr(type(self._agent), self._name)(self._agent, *args, **kwargs)

    def release(self) -> None:
        due, self._due = self._due, []
        for args in () if self._by_hand else due:
            self._made = args
            getattr(type(self._agent), self._name)(self._agent, *args)


@cache
def _hooks(base: type) -> tuple[str, ...]:
    return tuple(name for name, _ in inspect.getmembers(base, inspect.isfunction) if not name.startswith("_"))


@cache
def _silent(base: type) -> type:
    """The game's agent class, with nothing left to write."""
    abstract = [name for name in _hooks(base) if getattr(getattr(base, name), "__isabstractmethod__", False)]
    return type(base.__name__, (base,), dict.fromkeys(abstract, lambda *_, **__: None))


def _callbacks(agent: Any, base: type) -> Iterator[Callback]:
    for name in _hooks(base):
        written = inspect.getattr_static(type(agent), name)
        if inspect.isfunction(written) and written is not getattr(base, name):
            own = vars(agent).get(name)
            if own is None or (isinstance(own, MethodType) and own.__func__ is written):  # as a pickle restores it
                own = vars(agent)[name] = Callback(agent, name)
            if isinstance(own, Callback):
                yield own


class Sitting:
    def __init__(self, kind: Any, seed: Seed, settings: Any) -> None:
        """`settings` are the game's, as its `Settings` or as plain data."""
        self.kind, self.seed, self._settings = kind, seed, settings
        self.agent: Any = None
        """The one that answers for the seat."""
        self.seen: list[Any] = []
        self.alone = False
        """Whether a turn needs nothing but that agent: it is the only one here, and sits nowhere else."""
        self._inner: list[Link] = []
        self._rngs: dict[int, Any] = {}
        self._made_late = 0
        self._stand_in: Any = None
        self._caught_up = 0

    def make(self, factory: Callable[[], Any], observation: Any) -> Any:
        """Call the factory. Every agent that is made meanwhile knows the observation before its `__init__`."""
        self.seen = [observation]
        return factory()

    def seat(self, agent: Any, elsewhere: Iterable[Any] = ()) -> None:
        """Make it the one that answers. Agents that it holds, or that are among `elsewhere`, become inner ones."""
        self.agent = agent
        earlier = [link and link() for link in agent._arena_inner]
        if seat_of(agent) is not self:
            self.admit(agent)
        attributes = gc.get_referents(agent)  # not `vars`, after which Python reads the agent's attributes more slowly
        for held in self._held([*earlier, *elsewhere, *attributes, *vars(type(agent)).values()], 1):
            other = seat_of(held)
            if other is None or other.agent is not held:  # one that answers for another seat is a rival
                self._join(held)

    def _held(self, values: Iterable[Any], depth: int) -> Iterator[Any]:
        base = self.kind.agent_type
        searched = (base, list, tuple, dict)
        for value in [each for each in values if type(each) not in _ATOMS and isinstance(each, searched)]:
            if isinstance(value, base):
                yield value
                value = vars(value)
            if depth < _SEARCHED_DEPTH and 0 < len(value) <= _SEARCHED_ITEMS:
                yield from self._held(value.values() if isinstance(value, dict) else value, depth + 1)

    def _join(self, agent: Any) -> None:
        if seat_of(agent) is not self:
            self.admit(agent)
        if isinstance(agent, self.kind.agent_type) and all(link() is not agent for link in self._inner):
            self._inner.append(Link(agent))
        self.alone = False
        if self.agent is not None:
            vars(self.agent)["_arena_inner"] = self._inner

    def welcome(self, agent: Any, by_an_agent: bool) -> None:
        """Take in an agent that is being made."""
        if self.agent is None:
            self._mark(agent)
            self.kind.inform(agent, self.seen[0])
        else:
            self.admit(agent)
            self._made_late += 1  # or an agent that is made anew in every turn would draw the same numbers in each
            agent._arena_seed = derive(self.seed, "inner", self._made_late)
        if by_an_agent or self.agent is not None:
            self._join(agent)

    def dismiss(self, agent: Any) -> None:
        self._inner[:] = [link for link in self._inner if link() is not agent]

    def admit(self, agent: Any) -> None:
        """Make what the platform keeps on an agent fit this seat. All that is the student's own stays."""
        own = vars(agent)
        rng = own.pop("_arena_rng", None)
        if rng is not None and own.get("rng") is rng:
            del own["rng"]
        if other := seat_of(agent):  # it is in two games at once, and will be admitted there again
            other.alone, other._rngs[id(agent)] = False, rng
        if (rng := self._rngs.pop(id(agent), None)) is not None and "rng" not in own:
            own.update(rng=rng, _arena_rng=rng)
        reused = {key for key in own if own.get(f"_arena_{key}", own[key]) is not own[key]}  # such as `history`
        copies: dict[int, Any] = {}
        for key, value in self._known().items():
            if key not in reused:
                own[key] = copies.setdefault(id(value), copy.copy(value) if isinstance(value, list | dict) else value)
        self._mark(agent)

    def _mark(self, agent: Any) -> None:
        agent._arena_seat, agent._arena_kind, agent._arena_settings = Link(self), self.kind, self._settings
        agent._arena_seed = agent._arena_game = self.seed

    def _known(self) -> dict[str, Any]:
        """What the game keeps on an agent that was here from the start. No student's method is called for it."""
        if self._stand_in is None:
            self._stand_in = object.__new__(_silent(self.kind.agent_type))
        for observation in self.seen[self._caught_up :]:
            self.kind.inform(self._stand_in, observation)
        self._caught_up = len(self.seen)
        return dict(vars(self._stand_in))

    def tell(self, observation: Any, inform: Callable[[Any, Any], None]) -> None:
        """Inform every agent here. All know the news before any student's code runs, and outer ones act on it first."""
        if not self._inner and seat_of(self.agent) is self:
            self.seen.append(observation)
            inform(self.agent, observation)
            return
        self._inner[:] = [link for link in self._inner if link() is not None]
        inner = [agent for link in self._inner if (agent := link()) is not None and agent is not self.agent]
        for agent in (self.agent, *inner):
            if seat_of(agent) is not self:
                self.admit(agent)
        self.seen.append(observation)
        callbacks = []
        for agent in inner:
            callbacks += (own := list(_callbacks(agent, self.kind.agent_type)))
            for callback in own:
                callback.holding = True
            inform(agent, observation)
            for callback in own:
                callback.holding = False
        inform(self.agent, observation)
        for callback in callbacks:
            callback.release()


def current_sitting(agent_class: type) -> tuple[Sitting | None, bool]:
    """The seat whose code is running, and whether an agent's `__init__` is.

    It is read from the stack because agents are made rarely, and any other way would cost time in every turn.
    """
    frame: FrameType | None = sys._getframe(2)
    in_init = False
    while frame is not None:
        if frame.f_code.co_name in ("make", "act", "__init__"):
            owner = frame.f_locals.get("self")
            if isinstance(owner, Sitting):
                return owner, in_init
            in_init = in_init or isinstance(owner, agent_class)
        frame = frame.f_back
    return None, False
