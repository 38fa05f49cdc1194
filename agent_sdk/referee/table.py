"""The referee: the one place where actions are checked and faults are scored."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from agent_sdk.agents.faults import Fault, placed
from agent_sdk.agents.player import Player, Raised
from agent_sdk.core.errors import InvalidAction
from agent_sdk.core.game import Game, Plain
from agent_sdk.core.seeding import Seed
from agent_sdk.referee.record import Record

_CAUSES_KEPT = 20
_ANOTHER = Fault("invalid", f"another invalid action; only a seat's first {_CAUSES_KEPT} causes are kept")


class Table:
    """Wraps one game and does no I/O. The game moves on as soon as no seat owes an action."""

    def __init__(self, game: Game, seed: Seed) -> None:
        self.game = game
        self.turn = 1
        self.finished = False
        self.faults: list[Fault] = []
        self.seated = tuple(range(game.players))
        """The seats that no fault has ended. Each owes one action a turn."""
        self._causes: dict[int, set[str]] = {}
        self._seed = seed
        self._state = game.start(seed)
        self._check = game.check
        self._history: list[list[Plain]] = []
        self._actions: list[Plain] = [None] * game.players
        self._owing = set(self.seated)
        self.observations = self._state.observations()
        """What each seat knew at the start of the current, or last, turn."""

    def submit(self, seat: int, action: Any, locate: Callable[[], str | None] | None = None) -> None:
        """Take a seat's action. `locate` says where it came from, if an invalid one doesn't know."""
        self._owing.remove(seat)
        try:
            self._actions[seat] = self._check(self.observations[seat], action)
        except InvalidAction as error:
            self._actions[seat] = self._refuse(seat, error, locate)
        if not self._owing:
            self._advance()

    def fault(self, seat: int, fault: Fault) -> None:
        """Take a fault in place of a seat's action."""
        self._owing.remove(seat)
        self._charge(seat, fault)
        if not self._owing:
            self._advance()

    def answer(self, seat: int, action: Plain, fault: Fault | None) -> None:
        """Take what came over a wire: an action, a fault, or an invalid action's fault with the part that counts."""
        if fault is not None and (action is None or fault.kind != "invalid"):
            self.fault(seat, fault)
            return
        if fault is not None:
            self._charge(seat, fault)
        self.submit(seat, self.game.parse_action(action))

    def play_out(self, players: Sequence[Player]) -> None:
        """Play a whole game among local seats. They answer at once, so it spares the cost of tracking who owes."""
        state, check, history = self._state, self._check, self._history
        self._owing.clear()
        while True:
            actions = self._actions.copy()
            for seat in self.seated:
                observation = self.observations[seat]
                action = players[seat].act(observation)
                if type(action) is Raised:
                    self._charge(seat, action.fault)
                    continue
                try:
                    actions[seat] = check(observation, action)
                except InvalidAction as error:
                    actions[seat] = self._refuse(seat, error, players[seat].locate)
            state.advance(actions)
            history.append(actions)
            if state.finished:
                self.finished = True
                return
            self.turn += 1
            self.observations = state.observations()

    def _charge(self, seat: int, fault: Fault) -> None:
        fault = placed(fault, seat, self.turn)
        if fault.kind == "invalid":
            # These can come every round, so what they may add to a record is bounded.
            causes = self._causes.setdefault(seat, set())
            if len(causes) < _CAUSES_KEPT:
                causes.add(str(fault))
            fault = replace(fault, traceback=None) if str(fault) in causes else placed(_ANOTHER, seat, self.turn)
        else:
            self.seated = tuple(other for other in self.seated if other != seat)
        self.faults.append(fault)

    def _refuse(self, seat: int, error: InvalidAction, locate: Callable[[], str | None] | None) -> Plain:
        """Charge an invalid action, and return the part of it that still counts."""
        self._charge(seat, Fault("invalid", str(error), error.where or (locate() if locate else None)))
        return error.rest

    def _advance(self) -> None:
        state = self._state
        while True:
            state.advance(self._actions)
            self._history.append(self._actions)
            self._actions = [None] * len(self._actions)
            if state.finished:
                self.finished = True
                return
            self.turn += 1
            self.observations = state.observations()
            if self.seated:
                self._owing.update(self.seated)
                return

    def last_observations(self) -> Sequence[Any]:
        """What each seat knows once the game is over."""
        return self._state.observations()

    def outcomes(self) -> Plain:
        return self._state.outcomes()

    def record(self, agents: Sequence[str], agent_seeds: Sequence[Seed]) -> Record:
        # Remote seats answer in any order, and the record must not depend on it.
        faults = sorted(self.faults, key=lambda fault: (fault.turn, fault.seat))
        outcomes, scores = self.outcomes(), self._state.scores()
        return Record(
            self.game.spec, self._seed, list(agents), list(agent_seeds), self._history, outcomes, scores, faults
        )
