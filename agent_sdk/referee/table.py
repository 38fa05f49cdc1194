"""The referee: the one place where actions are checked and faults are scored."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from agent_sdk.agents.faults import Fault, placed
from agent_sdk.agents.player import Move, refused
from agent_sdk.core.actions import checker
from agent_sdk.core.blame import FAILURES, game_error
from agent_sdk.core.chance import Chance
from agent_sdk.core.documents.shown import Shown
from agent_sdk.core.errors import GameError
from agent_sdk.core.game import Game
from agent_sdk.core.plain import Plain, adapter
from agent_sdk.core.seeding import Seed
from agent_sdk.core.text import show
from agent_sdk.referee.record import Record

_CAUSES_KEPT = 20
_ANOTHER = Fault("invalid", f"another invalid action; only a seat's first {_CAUSES_KEPT} causes are kept")

Locate = Callable[[int], str | None]
"""Where a seat's actions come from, for an invalid one that doesn't know its own line."""

Act = Callable[[Any], Any]
"""From a seat's observation to a `Move`, or to whatever its agent returned."""


class Table:
    """Wraps one game and does no I/O. Whatever the game's code raises leaves it as a `GameError`."""

    def __init__(self, game: Game, luck: Seed | Chance) -> None:
        self.game = game
        self.faults: list[Fault] = []
        self.seated = set(range(game.players))
        """The seats that no fault has ended."""
        self.to_move: dict[int, Any] = {}
        """The seats that owe an action now, each with its observation. It is empty when the game is over."""
        self._chance = luck if isinstance(luck, Chance) else Chance(luck, game.players)
        self._check = checker(type(game))
        self._causes: dict[int, set[str]] = {}
        self._blank: list[Plain] = [None] * game.players
        self._history: list[list[Plain]] = []
        self._movers: tuple[int, ...] = ()
        self._observed = self.to_move
        self._shown: list[dict[int, Plain]] | None = None if game.writes("view") else []
        try:
            self.state = game.start(self._chance)
            self._movers = self._vetted(self.state.to_move())
            self._look()
        except FAILURES as error:
            raise game_error(type(game), error) from error

    @property
    def turn(self) -> int:
        """The turn that is being played, from 1, or the last once the game is over."""
        return len(self._history) + bool(self._movers)

    def play(self, replies: Mapping[int, Any], locate: Locate = lambda seat: None) -> None:
        """Play a turn. Each seat of `to_move` has a `Move`, or whatever its agent returned."""

        def given(seat: int) -> Act:
            return lambda observation: replies[seat]

        self.play_on({seat: given(seat) for seat in self.to_move}, locate, pause=True)

    def play_on(self, acts: Mapping[int, Act], locate: Locate, pause: bool = False) -> None:
        """The turn loop. It runs to the end, or with `pause`, to the next turn in which a seat has something to decide.

        A round of a matrix game takes about a microsecond, so a call or a dict more in here shows in its speed.
        """
        game, state, seated, check, history = self.game, self.state, self.seated, self._check, self._history
        movers, blank, max_turns, plain_actions = self._movers, self._blank, game.max_turns, game.plain_actions
        keeps, live = self._shown is not None, state.observe
        observe: Callable[[int], Any] = self._observed.__getitem__
        while movers:
            row = blank.copy()
            actions: dict[int, Plain] = {}
            for seat in movers:
                if seat not in seated:
                    actions[seat] = None
                    continue
                try:
                    observation = observe(seat)
                except FAILURES as error:
                    raise game_error(type(game), error) from error
                reply = acts[seat](self.to_move[seat] if keeps else observation)
                try:
                    action = self._take(seat, observation, reply) if type(reply) is Move else check(observation, reply)
                except FAILURES as error:
                    action, fault, _ = refused(error, locate(seat))
                    self._charge(seat, fault)
                row[seat] = actions[seat] = action
            history.append(row)
            try:
                state.play(actions if plain_actions else self._typed(actions))
                if (due := state.to_move()) is not movers:
                    movers = self._movers = self._vetted(due)
                if len(history) >= max_turns and movers:
                    raise GameError(f"it was still going after {max_turns:,} turns, which is its max_turns")
                if pause or keeps or not movers:
                    observe = self._look().__getitem__
                    if pause and self.to_move:
                        return
                else:
                    observe = live  # nobody reads `to_move` meanwhile, so it isn't built
            except FAILURES as error:
                raise game_error(type(game), error) from error

    def _take(self, seat: int, observation: Any, reply: Move) -> Plain:
        self._charge(seat, reply.fault)
        if reply.fault and (reply.action is None or reply.fault.kind != "invalid"):
            return None
        return self._check(observation, self.game.parse_action(reply.action))

    def _charge(self, seat: int, fault: Fault | None) -> None:
        if fault is None:
            return
        fault = placed(fault, seat, self.turn)
        if fault.kind == "invalid":
            # These can come every round, so what they may add to a record is bounded.
            causes = self._causes.setdefault(seat, set())
            if len(causes) < _CAUSES_KEPT:
                causes.add(str(fault))
            fault = replace(fault, traceback=None) if str(fault) in causes else placed(_ANOTHER, seat, self.turn)
        else:
            self.seated.discard(seat)
        self.faults.append(fault)

    def _vetted(self, due: Collection[int]) -> tuple[int, ...]:
        """A good tuple comes back as itself, so a game that gives the same one every turn is vetted once."""
        movers = tuple(dict.fromkeys(due or ()))
        for seat in movers:
            if seat not in range(self.game.players):
                raise GameError(f"to_move gave {show(seat)}; the seats are 0 to {self.game.players - 1}")
        return due if type(due) is tuple and due == movers else movers

    def _look(self) -> dict[int, Any]:
        """Fill `to_move`, and return the referee's own observations."""
        self.to_move = self._observed = {seat: self.state.observe(seat) for seat in self._movers if seat in self.seated}
        if self._shown is not None and self._movers:
            self._keep(self._shown)
        return self._observed

    def _typed(self, actions: dict[int, Plain]) -> dict[int, Any]:
        load = adapter(self.game.action_type).validate_python
        return {seat: None if action is None else load(action) for seat, action in actions.items()}

    def _keep(self, shown: list[dict[int, Plain]]) -> None:
        """An ended seat's too, so that a mended agent can replay the whole game. Agents get copies, as over a wire."""
        game, observed = self.game, self._observed
        turn = {
            int(seat): game.dump_observation(observed[seat] if seat in observed else self.state.observe(seat))
            for seat in self._movers
        }
        if None in turn.values():
            raise GameError("observe returned None; is a `return` missing?")
        shown.append(turn)
        self.to_move = {seat: game.load_observation(turn[seat]) for seat in observed}

    def last_observation(self, seat: int) -> Any:
        """What a seat knows once the game is over."""
        game = self.game
        try:
            observation = self.state.observe(seat)
            return observation if self._shown is None else game.load_observation(game.dump_observation(observation))
        except FAILURES as error:
            raise game_error(type(game), error) from error

    def plain(self, observation: Any) -> Plain:
        """An observation, ready for a wire."""
        try:
            return self.game.dump_observation(observation)
        except FAILURES as error:
            raise game_error(type(self.game), error) from error

    def _outcomes(self, scores: Sequence[float]) -> Plain:
        if self._shown is None:
            return self.state.outcomes()
        shown = [
            Shown(
                observations=[turn.get(seat) for turn in self._shown],
                actions=[row[seat] for row in self._history],
                last=self.game.dump_observation(self.state.observe(seat)),
                score=score,
            )
            for seat, score in enumerate(scores)
        ]
        return {"shown": shown}

    def record(self, agents: Sequence[str], agent_seeds: Sequence[Seed]) -> Record:
        game = self.game
        try:
            scores = list(map(float, self.state.scores()))
            if len(scores) != game.players or not all(map(math.isfinite, scores)):
                raise GameError(f"scores gave {show(scores)}; it must give {game.players} finite numbers")
            outcomes = self._outcomes(scores)
        except FAILURES as error:
            raise game_error(type(game), error) from error
        faults = sorted(self.faults, key=lambda fault: (fault.turn, fault.seat))
        seeds = list(agent_seeds)
        return Record(game.spec, self._chance.seed, list(agents), seeds, self._history, outcomes, scores, faults)
