"""The live-play loop: one agent at many tables, over one long poll."""

import threading
import time
from contextlib import suppress

from agent_sdk.agents.faults import Fault
from agent_sdk.agents.player import Player
from agent_sdk.agents.watchdog import Watchdog
from agent_sdk.client.http import Client, competition_path
from agent_sdk.client.wire import Answer, Connection, Ending, News, ReportedFault, Turn
from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.errors import ServerError
from agent_sdk.core.plain import Plain
from agent_sdk.core.seeding import seed_globals
from agent_sdk.games.registry import kind_named
from agent_sdk.tournament.local_run import FORFEIT

_POLL_SECONDS = 20.0
_COURIER_SECONDS = 0.2
_LONGEST_PAUSE = 3.0

_RESTARTED = Fault("disconnect", "the agent was restarted in the middle of this game")


class LiveAgent:
    """Plays in the calling thread, where a debugger and Ctrl-C work, until `stop` is set.

    Subclass it and override the `on_` methods to hear what happens.
    """

    forfeits_after_timeout = False

    def __init__(self, client: Client, competition: str, name: str, factory: AgentFactory) -> None:
        self.stop = threading.Event()
        self.client = client
        self._path = competition_path(competition)
        self._name = name
        self._factory = factory
        self._connection: Connection | None = None
        self._watchdog = Watchdog(None)
        self._players: dict[str, Player] = {}
        self._run = 0
        self._timed_out = False
        self._answers: list[Answer] = []
        self._endings: list[Ending] = []
        self._sending = threading.Lock()

    def on_notice(self, message: str) -> None:
        """The connection dropped or came back."""

    def on_run(self, run: int) -> None:
        """A run has begun."""

    def on_ending(self, ending: Ending) -> None:
        """A game is over."""

    def join(self) -> Connection:
        joined = self.client.post(f"{self._path}/connections", {"name": self._name})
        self._connection = Connection.model_validate(joined)
        self._watchdog.seconds = self._connection.turn_seconds
        return self._connection

    def leave(self) -> None:
        """Tell the server, so that nobody waits for this agent."""
        self.stop.set()
        if self._connection:
            with suppress(ServerError):
                self.client.call("DELETE", f"{self._path}/connections/{self._connection.connection}", timeout=2)

    def play(self) -> None:
        """Raises `ServerError` only for a refusal that trying again can't mend."""
        if self._connection is None:
            self.join()
        courier = threading.Thread(target=self._courier, daemon=True)
        courier.start()
        try:
            with self._watchdog:
                while not self.stop.is_set():
                    self._step()
        finally:
            self.leave()
            courier.join(timeout=2)

    def _step(self) -> None:
        with self._sending:
            turns = self._poll()
            endings, self._endings = self._endings, []
        for ending in endings:
            self._end(ending)
        received = time.monotonic()
        for turn in turns:
            if time.monotonic() - received < turn.seconds and not self.stop.is_set():
                action, fault = self._take(turn)
                reported = ReportedFault.of(fault) if fault else None
                self._answers.append(Answer(turn=turn.id, action=action, fault=reported))

    def _exchange(self, wait: float) -> list[Turn]:
        connection = self._connection or self.join()
        answers = self._answers[:]
        body = {"connection": connection.connection, "answers": [a.model_dump() for a in answers], "wait": wait}
        news = News.model_validate(self.client.post(f"{self._path}/turns", body))
        del self._answers[: len(answers)]  # only now: sending an answer twice is harmless, losing one is not
        self._endings += news.ended
        return news.turns

    def _courier(self) -> None:
        """Hands in finished answers while the agent thinks, so that one slow turn can't make them late."""
        waiting = None
        while not self.stop.wait(_COURIER_SECONDS):
            oldest = next(iter(self._answers[:1]), None)
            if oldest is not None and oldest is waiting and self._sending.acquire(blocking=False):
                try:
                    with suppress(ServerError):  # the main loop meets the same trouble and deals with it
                        self._exchange(0)
                finally:
                    self._sending.release()
            waiting = oldest

    def _poll(self) -> list[Turn]:
        """Exchange, and keep trying until the server is back."""
        failures = 0
        while not self.stop.is_set():
            try:
                turns = self._exchange(0 if failures else _POLL_SECONDS)
            except ServerError as error:
                if error.code == "not-connected":  # the server has restarted
                    self._connection = None
                elif error.status is not None and error.status < 500 and error.code != "not-arena":
                    if self.stop.is_set():
                        break
                    raise
                if not failures and not self.stop.is_set():
                    self.on_notice(f"Connection lost ({error}). Reconnecting.")
                self.stop.wait(min(_LONGEST_PAUSE, 0.1 * failures))
                failures += 1
            else:
                if failures:
                    self.on_notice("Connected again.")
                return turns
        return []

    def _take(self, turn: Turn) -> tuple[Plain, Fault | None]:
        assert self._connection is not None
        if turn.run != self._run:
            self._run = turn.run
            self._watchdog.seconds = turn.turn_seconds
            self._players.clear()
            self.on_run(turn.run)
        if self._timed_out and self.forfeits_after_timeout:
            return None, FORFEIT
        if turn.agent_seed is not None:
            seed_globals(turn.agent_seed)
            terms = self._connection.game
            kind = kind_named(terms.kind)
            settings = turn.settings or {}
            self._players[turn.table] = Player(kind, self._factory, turn.agent_seed, settings)
        if turn.table not in self._players:
            return None, _RESTARTED
        action, fault, _ = self._players[turn.table].answer(turn.observation)
        self._timed_out |= fault is not None and fault.kind == "timeout"
        return action, fault

    def _end(self, ending: Ending) -> None:
        player = self._players.pop(ending.table, None)
        if player and ending.observation is not None and self._connection:
            player.finish(kind_named(self._connection.game.kind).load_observation(ending.observation))
        self.on_ending(ending)
