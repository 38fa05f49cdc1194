"""Where live agents wait. Requests reach a mailbox on the event loop, and a run reaches it from its own thread."""

import asyncio
import math
import secrets
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from agent_sdk.agents.faults import Fault
from agent_sdk.client.wire import Answer
from agent_sdk.core.plain import Plain
from server.course.errors import Refusal
from server.sandbox.clock import Clock

_CONNECTED_SECONDS = 5.0  # between two polls

FREE_SECONDS = 1.0
"""Of each turn, this much doesn't count as waiting: it covers the network, which is not the agent's doing."""
_NOT_OPEN = "this is not an open turn of yours: it was answered already, or its deadline has passed"


Deliver = Callable[[Answer | Fault], None]
_CLOCK_BEAT = 0.05
_CLOCK_SLACK = 0.2


class ServingClock(Clock):
    """Stands still while the event loop is paused or too busy to take answers, since that delay is not an entrant's."""

    def __init__(self) -> None:
        super().__init__(_CLOCK_SLACK)

    def keep_beating(self) -> None:
        """Call it once on the event loop."""
        self.beat()
        asyncio.get_running_loop().call_later(_CLOCK_BEAT, self.keep_beating)


@dataclass(slots=True)
class OpenTurn:
    message: dict[str, Any]
    seconds: float
    deliver: Deliver
    overdue: float
    """From when the run is waiting for it."""
    sent: float = math.inf
    deadline: float = math.inf


@dataclass
class _TimeTotal:
    """Adds up stretches of time that may overlap."""

    seconds: float = 0.0
    _until: float = -math.inf

    def add(self, since: float, moment: float) -> None:
        self.seconds += max(0.0, moment - max(since, self._until))
        self._until = moment


class Mailbox:
    """One entrant's turns in one competition. It outlasts a connection, so a dropped one loses nothing."""

    def __init__(self, clock: ServingClock) -> None:
        self._now = clock.now
        self.name = ""
        self.connection = ""
        self.left = False
        self._lock = threading.Lock()
        self._turns: dict[str, OpenTurn] = {}
        self._ended: list[Plain] = []
        self._pollers: set[asyncio.Future[None]] = set()
        self._heard = self._now()
        self._dropped = False
        self._waited, self._held = _TimeTotal(), _TimeTotal()

    @property
    def connected(self) -> bool:
        return not self.left and (bool(self._pollers) or (not self._dropped and self.silence() < _CONNECTED_SECONDS))

    def silence(self) -> float:
        return 0.0 if self._pollers else self._now() - self._heard

    def _count_time(self) -> None:
        """Bring the time totals up to date. Call it before any change to the turns.

        Time doesn't count while the entrant has a request waiting here, since it is then the server that is late.
        """
        moment = self._now()
        turns = [] if self._pollers else list(self._turns.values())
        self._waited.add(min((turn.overdue for turn in turns), default=moment), moment)
        self._held.add(min((turn.sent for turn in turns), default=moment), moment)

    def waited(self) -> float:
        """For how long in this run the entrant has had an action overdue."""
        with self._lock:
            self._count_time()
            return self._waited.seconds

    @property
    def held(self) -> float:
        """For how long in this run it has had a turn in hand, the network's time included."""
        return self._held.seconds

    def connect(self, name: str) -> None:
        self.name, self.connection, self.left = name, secrets.token_hex(8), False
        self.hear()
        self.wake()

    def hear(self, *, dropped: bool = False) -> None:
        self._heard, self._dropped = self._now(), dropped

    def reset(self) -> None:
        with self._lock:
            self._turns.clear()
            self._waited, self._held = _TimeTotal(), _TimeTotal()

    def offer(self, message: dict[str, Any], seconds: float, grace: float, deliver: Deliver) -> None:
        with self._lock:
            allowed = seconds * (len(self._turns) + 1) + grace
            self._turns[message["id"]] = OpenTurn(message, allowed, deliver, self._now() + FREE_SECONDS)

    def _start_deadlines(self, moment: float) -> None:
        """A turn's time runs from when the entrant can learn of it. A busy run may tell it long after the offer."""
        for turn in self._turns.values():
            turn.deadline = min(turn.deadline, moment + turn.seconds)

    def end(self, ending: Plain) -> None:
        with self._lock:
            self._ended = [*self._ended[-999:], ending]

    def take_back(self, *, everything: bool) -> list[OpenTurn]:
        """Close the turns whose deadlines have passed, or all."""
        before = math.inf if everything else self._now()
        with self._lock:
            self._count_time()
            late = {turn_id: turn for turn_id, turn in self._turns.items() if turn.deadline < before}
            for turn_id in late:
                del self._turns[turn_id]
        return list(late.values())

    def hand_in(self, answers: Sequence[Answer]) -> list[Plain]:
        """Pass answers on to their tables. Returns those that were ignored."""
        self.hear()
        ignored = []
        with self._lock:
            self._count_time()
            for answer in answers:
                if turn := self._turns.pop(answer.turn, None):
                    turn.deliver(answer)
                else:
                    ignored.append({"turn": answer.turn, "message": _NOT_OPEN})
        return ignored

    def has_news(self) -> bool:
        return bool(self._turns or self._ended)

    def news(self) -> dict[str, Plain]:
        with self._lock:
            self._count_time()
            moment = self._now()
            self._start_deadlines(moment)
            for turn in self._turns.values():
                if turn.sent > moment:
                    turn.sent, turn.overdue = moment, moment + FREE_SECONDS
            turns = [turn.message | {"seconds": round(turn.deadline - moment, 3)} for turn in self._turns.values()]
            ended, self._ended = self._ended, []
        return {"turns": turns, "ended": ended}

    async def wait(self, seconds: float, hang_up: asyncio.Future[Any]) -> None:
        """Until there is news, the time is up, or the client hangs up."""
        poller: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        with self._lock:
            if self.has_news():
                return
            self._pollers.add(poller)
        try:
            await asyncio.wait([poller, hang_up], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.hear(dropped=hang_up.done())
            with self._lock:
                self._count_time()
                self._pollers.discard(poller)

    def wake(self) -> None:
        with self._lock:
            self._start_deadlines(self._now())
            for poller in self._pollers:
                poller.get_loop().call_soon_threadsafe(_release, poller)


def _release(poller: asyncio.Future[None]) -> None:
    if not poller.done():
        poller.set_result(None)


class Lobby:
    def __init__(self) -> None:
        self.closing = False
        self.clock = ServingClock()
        self._mailboxes: dict[tuple[str, int], Mailbox] = {}

    def join(self, competition: str, entrant_id: int, name: str) -> Mailbox:
        mailbox = self._mailboxes.setdefault((competition, entrant_id), Mailbox(self.clock))
        mailbox.connect(name)
        return mailbox

    def mailbox(self, competition: str, entrant_id: int, connection: str) -> Mailbox:
        mailbox = self._mailboxes.get((competition, entrant_id))
        if mailbox is None or mailbox.left:
            raise Refusal(f"the agent is not connected to {competition}; connect first", code="not-connected")
        if mailbox.connection != connection:
            raise Refusal("another program has connected for this entrant and taken this one's place", code="replaced")
        return mailbox

    def connected(self, competition: str) -> dict[int, Mailbox]:
        everyone = list(self._mailboxes.items())
        return {entrant: mailbox for (name, entrant), mailbox in everyone if name == competition and mailbox.connected}

    def close(self) -> None:
        """Let every long poll go, so that the server can stop."""
        self.closing = True
        for mailbox in list(self._mailboxes.values()):
            mailbox.wake()
