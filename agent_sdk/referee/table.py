"""The referee: the one place where actions are checked and faults are scored."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from agent_sdk.agents.faults import Fault, placed
from agent_sdk.agents.player import Move, refused
from agent_sdk.core.chance import Chance
from agent_sdk.core.errors import GameError
from agent_sdk.core.game import Game
from agent_sdk.core.game_errors import FAILURES, game_error
from agent_sdk.core.plain import Plain
from agent_sdk.core.protocol.actions import ActionChecker
from agent_sdk.core.seeding import Seed
from agent_sdk.core.text import show
from agent_sdk.referee.record import Record

_CAUSES_KEPT = 20
_ANOTHER_CAUSE = Fault("invalid", f"another invalid action; only a seat's first {_CAUSES_KEPT} causes are kept")

Locate = Callable[[int], str | None]
"""Where a seat's actions come from, for an invalid one that doesn't know its own line."""

Ask = Callable[[Any], Any]
"""From a seat's observation to a `Move`, or to whatever its agent returned."""


def _given(replies: Mapping[int, Any], seat: int, observation: Any) -> Any:
    return replies[seat]


def _without(observations: dict[int, Any], seats: set[int]) -> dict[int, Any]:
    return {seat: observation for seat, observation in observations.items() if seat not in seats}


class Table:
    """Wraps one game and does no I/O. Whatever the game's code raises leaves it as a `GameError`."""

    def __init__(self, game: Game, luck: Seed | Chance) -> None:
        self.game = game
        self.faults: list[Fault] = []
        self._seats = list(range(game.players))
        self._ended: set[int] = set()
        self.to_move: dict[int, Any] = {}
        """The seats that owe an action now, each with its observation. It is empty when the game is over."""
        self._chance = luck if isinstance(luck, Chance) else Chance(luck, game.players)
        self._causes: dict[int, set[str]] = {}
        self._history: list[list[Plain]] = []
        self._observations: dict[int, Any] = {}
        """Of each seat whose turn it is, seated or not. Actions are checked against these, and not agents' copies."""
        try:
            self._checker = ActionChecker(type(game), game.terms.settings)
            self._load_action = None if game.plain_actions else game.load_action
            self._max_turns = game.max_turns
            self.state = game.start(self._chance)
            self._transcript = game.transcript(game, self.state)
            self._begin_turn()
        except FAILURES as error:
            raise game_error(type(game), error) from error

    @property
    def seated(self) -> set[int]:
        """The seats that no fault has ended."""
        return set(self._seats) - self._ended

    @property
    def turn(self) -> int:
        """The turn that is being played, from 1, or the last once the game is over."""
        return len(self._history) + 1 if self._observations else len(self._history)

    def play(self, replies: Mapping[int, Any], locate: Locate = lambda seat: None) -> None:
        """Play a turn. Each seat of `to_move` has a `Move`, or whatever its agent returned."""
        self.step([partial(_given, replies, seat) for seat in self._seats], locate)

    def step(self, asks: Sequence[Ask], locate: Locate) -> None:
        """Play a turn by asking each seat of `to_move`, and then any turns in which only ended seats are to move."""
        row: list[Plain] = [None] * len(asks)
        check = self._checker.check
        for seat, observation in self.to_move.items():
            reply = asks[seat](observation)
            try:
                row[seat] = self._judge(seat, reply) if type(reply) is Move else check(self._observations[seat], reply)
            except FAILURES as error:
                row[seat], fault, _ = refused(error, locate(seat))
                self._charge(seat, fault)
        try:
            self._play_turn(row)
            while not self.to_move and self._observations:
                self._play_turn([None] * len(row))
        except FAILURES as error:
            raise game_error(type(self.game), error) from error

    def _judge(self, seat: int, move: Move) -> Plain:
        """The action that counts, or None. The move's own fault is charged to the seat."""
        self._charge(seat, move.fault)
        if move.fault and (move.action is None or move.fault.kind != "invalid"):
            return None
        return self._checker.check_again(self._observations[seat], move.action)

    def _play_turn(self, row: list[Plain]) -> None:
        """`row` has each seat's checked action, or None."""
        actions: dict[int, Any] = {}
        load = self._load_action
        for seat in self._observations:
            actions[seat] = row[seat] if load is None or row[seat] is None else load(row[seat])
        self._history.append(row)
        self.state.play(actions)
        self._begin_turn()

    def _begin_turn(self) -> None:
        """An ended seat is observed too, so that a mended agent can replay the whole game."""
        state = self.state
        observations = self._observations = self.to_move = {}
        for seat in state.to_move() or ():
            if seat not in self._seats:
                raise GameError(f"to_move gave {show(seat)}; the seats are 0 to {len(self._seats) - 1}")
            observations[seat] = state.observe(seat)
        if not observations:
            return
        if len(self._history) >= self._max_turns:
            raise GameError(f"it was still going after {self._max_turns:,} turns, which is its max_turns")
        self.to_move = self._transcript.add_turn(observations)
        if self._ended:
            self.to_move = _without(self.to_move, self._ended)

    def _charge(self, seat: int, fault: Fault | None) -> None:
        if fault is None:
            return
        fault = placed(fault, seat, self.turn)
        if fault.kind == "invalid":
            # These can come every round, so what they may add to a record is bounded.
            causes = self._causes.setdefault(seat, set())
            if len(causes) < _CAUSES_KEPT:
                causes.add(str(fault))
            fault = replace(fault, traceback=None) if str(fault) in causes else placed(_ANOTHER_CAUSE, seat, self.turn)
        else:
            self._ended.add(seat)
        self.faults.append(fault)

    def last_observation(self, seat: int) -> Any:
        """What a seat knows once the game is over."""
        try:
            return self._transcript.ending(seat)
        except FAILURES as error:
            raise game_error(type(self.game), error) from error

    def plain(self, observation: Any) -> Plain:
        """An observation, ready for a wire."""
        try:
            return self.game.dump_observation(observation)
        except FAILURES as error:
            raise game_error(type(self.game), error) from error

    def record(self, agents: Sequence[str], agent_seeds: Sequence[Seed]) -> Record:
        game = self.game
        try:
            scores = list(map(float, self.state.scores()))
            if len(scores) != game.players or not all(map(math.isfinite, scores)):
                raise GameError(f"scores gave {show(scores)}; it must give {game.players} finite numbers")
            outcomes = self._transcript.outcomes(self._history, scores)
        except FAILURES as error:
            raise game_error(type(game), error) from error
        faults = sorted(self.faults, key=lambda fault: (fault.turn, fault.seat))
        seeds = list(agent_seeds)
        return Record(game.spec, self._chance.seed, list(agents), seeds, self._history, outcomes, scores, faults)
