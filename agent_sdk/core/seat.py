"""One seat of one game, from the agents' side: what it has been told, and the agents that share it.

One agent answers for a seat. It may play through others, its inner agents. While a seat's code runs, the seat is in a
context variable, and an agent that is made or used meanwhile joins it. So it doesn't matter where an agent is held.
"""

import random
import secrets
import threading
import weakref
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property
from itertools import count
from typing import Any, ClassVar, NamedTuple, TypeVar

from agent_sdk.core.seeding import Seed

T = TypeVar("T")
Inform = Callable[[Any, Any], None]

CONSTRUCTORS = ("__init__", "__post_init__")
_clock = count()
_in_turn: list["AgentSeat"] = []
_this_thread = threading.local()


class AgentSeat:
    # Not a global: a notebook's agent is pickled for a worker with the globals that its wrapped methods use, and a
    # ContextVar can't be pickled.
    running: ClassVar[ContextVar["AgentSeat | None"]] = ContextVar("running_seat", default=None)

    def __init__(self, kind: Any, seed: Seed, settings: Any) -> None:
        """`settings` are the game's, as its `Settings` or as plain data."""
        self.kind, self.seed, self.settings = kind, seed, settings
        self.id = secrets.token_hex(16)
        self.agent: Any = None
        """The one that answers for the seat."""
        self.present: Any = None
        """`agent` while its attributes are this seat's, or None while they are those of another seat that it plays.

        Every call of an agent's method compares with it, so that the usual agent needs no look-up.
        """
        self.news: list[tuple[Inform, Any]] = []
        """Every observation so far, with the function that hands it to an agent."""
        self.telling = False
        """Whether the agent that answers is being told the latest observation."""
        self.members: dict[int, Member] = {}
        self._opened = self._last_turn = next(_clock)
        self._thread = threading.get_ident()
        _this_thread.runs_games = True

    @cached_property
    def rng(self) -> random.Random:
        """One for all the agents here, so that no two of them draw the same numbers."""
        return random.Random(int(self.seed, 16))

    def run(self, code: Callable[[Any], T], observation: Any) -> T:
        """Call `code(observation)` as this seat's code."""
        token = AgentSeat.running.set(self)
        _in_turn.append(self)
        try:
            return code(observation)
        finally:
            self._last_turn = next(_clock)
            _in_turn.remove(self)
            AgentSeat.running.reset(token)

    def make(self, factory: Callable[[], T], observation: Any) -> T:
        """Call the factory. Every agent that is made meanwhile knows the observation before its `__init__`."""
        self.news = [(self.kind.inform, observation)]
        return factory()

    def choose(self, agent: Any) -> None:
        """Make the agent answer for this seat. It may have been made earlier, and so may those in its attributes."""
        member = self.member(agent) or self.add(agent)
        member.catch_up(agent)
        self.agent = self.present = agent
        member.answers = True
        for value in list(vars(agent).values()):
            if isinstance(value, self.kind.agent_type):
                bring_up_to_date(value)

    def tell(self, observation: Any, inform: Inform) -> None:
        """Inform every agent here. All know the news before any student's code runs, and outer ones act on it first."""
        agent = self.agent
        if self.present is None:
            self.members[id(agent)].enter(agent)
        if len(self.members) > 1:
            observation = self.kind.distinct(observation)
        self.news.append((inform, observation))
        self.telling = True
        try:
            if len(self.members) > 1:
                for member, inner in self.inner_agents():
                    member.catch_up(inner)
            inform(agent, observation)
        finally:
            self.telling = False
        if len(self.members) > 1:
            for member, inner in self.inner_agents():
                member.catch_up(inner)

    def inner_agents(self) -> list[tuple["Member", Any]]:
        members = [(member, member.agent()) for member in list(self.members.values()) if not member.answers]
        return [(member, agent) for member, agent in members if agent is not None]

    def member(self, agent: Any) -> "Member | None":
        return self.members.get(id(agent))

    def add(self, agent: Any) -> "Member":
        member = self.members[id(agent)] = Member(self, agent)
        return member

    def add_new(self, agent: Any) -> None:
        """Take in an agent whose `__init__` is yet to run."""
        if self.agent is None:
            self.add(agent).start(agent)
        else:
            self.add(agent).enter(agent)

    def vacate(self) -> None:
        """After the game. Its agents can still be read, and are freed at once if nothing else holds them."""
        self.agent = self.present = None
        self.members.clear()

    def overlaps(self, other: "AgentSeat") -> bool:
        """Whether this seat has been in play since the other was opened."""
        return self in _in_turn or self._last_turn > other._opened


def current_seat() -> AgentSeat | None:
    """The seat whose code is running.

    A thread that an agent starts has an empty context. It gets the seat whose turn it is, unless several threads are
    playing games, since it could then belong to any of them.
    """
    if seat := AgentSeat.running.get():
        return seat
    if hasattr(_this_thread, "runs_games") or threading.current_thread() is threading.main_thread():
        return None
    seats = list(_in_turn)
    return seats[-1] if len({seat._thread for seat in seats}) == 1 else None


def member_of(agent: Any) -> "Member | None":
    """The agent's place at the running seat, which it joins if need be. Outside a game, its last place."""
    seat, own = current_seat(), agent._arena_member
    if own is not None and own.agent() is not agent:  # a copy has the original's
        own = None
    if seat is None:
        return own  # type: ignore[no-any-return]
    in_own_thread = AgentSeat.running.get() is None  # which may run on during another seat's turn
    member = seat.member(agent)
    if own is not None and own.seat.overlaps(seat) and (in_own_thread or (member is None and own.answers)):
        return own  # type: ignore[no-any-return]
    if member is None:
        if own is None and agent._arena_seat_id == seat.id:  # a copy made during this game is a snapshot
            return None
        member = seat.add(agent)
    if member is not own:
        member.enter(agent)
    return member


def bring_up_to_date(agent: Any) -> None:
    if member := member_of(agent):
        member.catch_up(agent)


class Call(NamedTuple):
    """A call of a student's method, such as `update(round)`."""

    method: Callable[..., Any]
    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @property
    def key(self) -> tuple[str | int, ...]:
        return self.name, *map(id, self.args), *map(id, self.kwargs.values())


class Member:
    """One agent at one seat.

    A game's `inform` sets attributes on an agent and calls methods such as `update`. An inner agent catches up by being
    informed of each observation that it hasn't had. The latest one's calls wait until the outer agent has had its own,
    since it may pass them on itself.
    """

    def __init__(self, seat: AgentSeat, agent: Any) -> None:
        members, key = seat.members, id(agent)
        self.seat = seat
        self.agent = weakref.ref(agent, lambda _: members.pop(key, None))
        self.answers = False
        self._told = 0
        self._set_aside: dict[str, Any] = {}
        """What it knows of this seat, while it is at another."""
        self._on_call: Callable[[Any, Call], None] | None = None
        """While it is being informed: what to do when the game calls one of the student's methods."""
        self._in_method = False
        self._made: dict[tuple[str | int, ...], Call] = {}
        """The game's calls that the agent has had."""
        self._not_passed_on: Counter[tuple[str | int, ...]] = Counter()
        """Those that the game made itself. The outer agent's first call with the same arguments stands for one."""
        self._waiting: list[Call] = []
        self._at_first_call: dict[str, Any] = {}
        """The agent's attributes when the first of the waiting calls came."""
        self._after_calls: dict[str, Any] = {}
        """Attributes that `inform` changed after that, to set once the waiting calls are made."""

    def __reduce__(self) -> Any:
        """A pickle of an agent leaves the seat out."""
        return type(None), ()

    def __deepcopy__(self, memo: object) -> "Member":
        """An agent that puts a copy of its own attributes back, to undo a trial move, must keep its seat."""
        return self

    def enter(self, agent: Any) -> None:
        """Swap what the platform keeps on the agent for this seat's. All that is the student's own stays."""
        own, previous, seat = vars(agent), agent._arena_member, self.seat
        informed = agent._arena_informed
        known = {key: own.pop(key) for key in list(own) if key.startswith("_arena_") or key in informed}
        if previous is not None and previous.agent() is agent:
            previous._set_aside = known
            if previous.answers:
                previous.seat.present = None
        if self.answers:
            seat.present = agent
        if not self._set_aside:
            self._told = 0
        own.update(self._set_aside, _arena_member=self, _arena_seat_id=seat.id)
        own.update(_arena_kind=seat.kind, _arena_settings=seat.settings)
        self._set_aside = {}

    def start(self, agent: Any) -> None:
        """Hand a new agent the first observation."""
        self.enter(agent)
        inform, observation = self.seat.news[0]
        before, self._told, self._in_method = dict(vars(agent)), 1, True
        inform(agent, observation)
        self._in_method = False
        _note_informed(agent, before)

    def catch_up(self, agent: Any) -> None:
        if agent._arena_member is not self:
            self.enter(agent)
        if self.answers or self._in_method or self._on_call:
            return
        news = self._news_for(agent)
        while self._told < len(news):
            self._make_waiting_calls(agent)
            if self._told == 0:
                _forget_informed(agent)
            self._told += 1
            if self._told in (1, len(news)):
                self._inform_with_calls_waiting(agent, news[self._told - 1])
            else:
                self._inform(agent, [news[self._told - 1]], self._make)
        if not self.seat.telling:
            self._make_waiting_calls(agent)

    def runs_at_once(self, agent: Any, name: str) -> bool:
        """Whether the agent is calling its own method, or `inform` is calling one that the student didn't write."""
        if self._on_call is None or self._in_method:
            return self._in_method
        return getattr(type(agent), name) is getattr(self.seat.kind.agent_type, name, None)

    def call(self, agent: Any, call: Call) -> Any:
        """Run a method of an inner agent, unless this is the first passing on of a call that the game has made."""
        if self._on_call:
            return self._on_call(agent, call)
        if call.name in CONSTRUCTORS:
            return self._construct(agent, call)
        self.catch_up(agent)
        waiting = [each for each in self._waiting if each.name == call.name]
        if call.key in self._made and all(each.key != call.key for each in waiting):
            if self._not_passed_on[call.key]:
                self._not_passed_on[call.key] -= 1
                return None
        elif waiting:  # the outer agent passes the call on, perhaps with arguments of its own
            self._waiting = [each for each in self._waiting if each is not waiting[0]]
            self._made[waiting[0].key] = waiting[0]
        return self._run(agent, call)

    def _construct(self, agent: Any, call: Call) -> None:
        """An agent made in mid-game knows the game so far in `__init__`, and has its updates afterwards."""
        if self._told == 0:
            missed: list[Call] = []
            before, news = dict(vars(agent)), self._news_for(agent)
            self._inform(agent, news, lambda _, call: missed.append(call))
            _note_informed(agent, before)
            self._told = 0 if missed else len(news)
        self._run(agent, call)
        self.catch_up(agent)

    def _news_for(self, agent: Any) -> list[tuple[Inform, Any]]:
        """An agent of another game, such as a one-day agent in a two-day game, can't follow this one."""
        return self.seat.news if isinstance(agent, self.seat.kind.agent_type) else self.seat.news[:1]

    def _inform(self, agent: Any, news: list[tuple[Inform, Any]], on_call: Callable[[Any, Call], None]) -> None:
        self._on_call = on_call
        try:
            for inform, observation in news:
                inform(agent, observation)
        finally:
            self._on_call = None

    def _inform_with_calls_waiting(self, agent: Any, item: tuple[Inform, Any]) -> None:
        """What `inform` changes after a call waits too. In a sealed-bid game, that is the next round's values."""
        own = vars(agent)
        before = dict(own)
        self._inform(agent, [item], self._wait)
        _note_informed(agent, before)
        if self._waiting:
            earlier = {key: value for key, value in self._at_first_call.items() if own.get(key, value) is not value}
            self._after_calls = {key: own[key] for key in earlier}
            own.update(earlier)

    def _wait(self, agent: Any, call: Call) -> None:
        if not self._waiting:
            self._at_first_call = dict(vars(agent))
        self._waiting.append(call)

    def _make_waiting_calls(self, agent: Any) -> None:
        while self._waiting:
            self._make(agent, self._waiting.pop(0))
        vars(agent).update(self._after_calls)
        self._after_calls = {}

    def _make(self, agent: Any, call: Call) -> None:
        self._made[call.key] = call  # this keeps the arguments alive, so their ids stay theirs
        self._not_passed_on[call.key] += 1
        self._run(agent, call)

    def _run(self, agent: Any, call: Call) -> Any:
        self._in_method = True
        try:
            return call.method(agent, *call.args, **call.kwargs)
        finally:
            self._in_method = False


def _note_informed(agent: Any, before: dict[str, Any]) -> None:
    """Remember which attributes `inform` has set since `before`. They belong to the seat, whatever they are called."""
    own = vars(agent)
    changed = {key for key, value in own.items() if key not in before or before[key] is not value}
    own["_arena_informed"] = agent._arena_informed | changed


def _forget_informed(agent: Any) -> None:
    for key in agent._arena_informed:
        vars(agent).pop(key, None)
