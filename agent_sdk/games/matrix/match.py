"""One match in progress."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from operator import itemgetter
from random import Random
from typing import Any

from pydantic import Field, model_serializer

from agent_sdk.core.chance import Chance
from agent_sdk.core.protocol.rules import State
from agent_sdk.core.settings import Settings
from agent_sdk.games.matrix.agent import Information, MatrixObservation, MatrixView, Round
from agent_sdk.games.matrix.outcomes import Outcomes, Report
from agent_sdk.games.matrix.payoffs import StateTables

MAX_ROUNDS = 1_000_000

Moves = tuple[int, ...]
Seats = tuple[int, ...]
RoundSeen = Callable[[int, int, Moves, bool], Round]
"""A round as one seat saw it, from the seat, the state, the moves and whether the seat faulted."""


class MatrixSettings(Settings):
    rounds: int = Field(300, ge=1, le=MAX_ROUNDS, description="rounds in a match")
    information: Information = Field(
        "actions", description="actions: players know the table and see all moves; payoff: only their own payoff"
    )
    noise: float = Field(0.0, ge=0, le=1, description="the chance that a move is replaced by a random one")
    hidden_end: bool = Field(
        False,
        description="whether a match ends at a hidden round, between four fifths of the rounds and all of them",
    )

    @model_serializer(mode="wrap")
    def _without_hidden_end_if_off(self, dump: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        """So a stored competition keeps its terms, and with them its overall table."""
        return {key: value for key, value in dump(self).items() if key != "hidden_end" or value}


def seats_from(seat: int, players: int) -> list[int]:
    """The players in the order in which one of them sees the game: itself, then round the table."""
    return [(seat + step) % players for step in range(players)]


class Match(State):
    """Each round has a state, which picks its table. An ordinary matrix game has only the state 0."""

    def __init__(
        self,
        tables: StateTables,
        settings: MatrixSettings,
        views: Sequence[MatrixView],
        round_seen: RoundSeen,
        chance: Chance,
    ) -> None:
        self._tables = tables
        self._length, self._noise = settings.rounds, settings.noise
        if settings.hidden_end:
            self._length = chance.of_pass("end").randint(math.ceil(4 * settings.rounds / 5), settings.rounds)
        self._round_seen = round_seen
        self._chance = chance
        self._options = [view.options for view in views]
        self._seats = tuple(range(len(views)))
        self._by_seat: Callable[[Mapping[int, int | None]], Any] = itemgetter(*self._seats)
        self._rounds: list[tuple[int, Moves]] = []
        self._faulted: list[list[int]] = [[] for _ in views]
        self._observations = [MatrixObservation(view.options, view) for view in views]
        # Observations are frozen and rounds repeat, so those of each distinct round are made once.
        self._made: dict[tuple[int, Moves, Seats], list[MatrixObservation]] = {}
        self._has_states = len(tables.chances) > 1
        self._state = self._draw_state() if self._has_states else 0

    def _draw_state(self) -> int:
        chances = self._tables.chances

        def draw(rng: Random) -> int:
            return rng.choices(range(len(chances)), chances)[0]

        return self._chance.shared(draw, self._tables.informed, "states")

    def to_move(self) -> Sequence[int]:
        return self._seats if len(self._rounds) < self._length else ()

    def observe(self, seat: int) -> MatrixObservation:
        return self._observations[seat]

    def _as_played(self, seat: int, action: int | None) -> int:
        """After any noise. A seat that faulted gets a random move."""
        noise, options = self._noise, len(self._options[seat])
        if noise and (slips := self._chance.stream("noise", seat)).random() < noise:
            slip = slips.randrange(options)  # drawn after a fault too, so that a fault doesn't shift later noise
            if action is not None:
                return slip
        return self._chance.stream("replacement", seat).randrange(options) if action is None else action

    def play(self, actions: Mapping[int, int | None]) -> None:
        moves = self._by_seat(actions)
        faulted = self._note_faults(moves) if None in moves else ()
        if faulted or self._noise:
            moves = tuple(map(self._as_played, self._seats, moves))
        key = self._state, moves, faulted
        self._observations = self._made.get(key) or self._make_observations(*key)
        self._rounds.append((self._state, moves))
        if self._has_states:
            self._state = self._draw_state()

    def _note_faults(self, actions: Sequence[int | None]) -> Seats:
        faulted = tuple(seat for seat, action in enumerate(actions) if action is None)
        for seat in faulted:
            self._faulted[seat].append(len(self._rounds))
        return faulted

    def _make_observations(self, state: int, moves: Moves, faulted: Seats) -> list[MatrixObservation]:
        made = self._made[state, moves, faulted] = [
            MatrixObservation(options, None, self._round_seen(seat, state, moves, seat in faulted))
            for seat, options in enumerate(self._options)
        ]
        return made

    @cached_property
    def _reports(self) -> list[Report]:
        counts = Counter(self._rounds)
        return [self._report(seat, counts) for seat in self._seats]

    def _report(self, seat: int, counts: Counter[tuple[int, Moves]]) -> Report:
        faulted = Counter(self._rounds[number] for number in self._faulted[seat])
        choices, payoff, cost = [0] * len(self._options[seat]), 0.0, 0.0
        for tally, was_fault in ((counts - faulted, False), (faulted, True)):
            for (state, moves), times in tally.items():
                seen = self._round_seen(seat, state, moves, was_fault)
                choices[seen.action] += times
                payoff += times * seen.payoff
                cost += times * seen.cost
        rounds = len(self._rounds)
        return {
            "rounds": rounds,
            "mean_cost": cost / rounds,
            "mean_payoff": payoff / rounds,
            "mean_net_gain": (payoff - cost) / rounds,
            "choices": choices,
            "total_cost": cost,
        }

    def scores(self) -> list[float]:
        return [report["mean_net_gain"] for report in self._reports]

    def outcomes(self) -> Outcomes:
        lists = {moves: list(moves) for _, moves, _ in self._made}  # equal rounds share one, to keep records small
        return {
            "moves": [lists[moves] for _, moves in self._rounds],
            "faulted": self._faulted,
            "players": self._reports,
            "house_take": sum(report["total_cost"] for report in self._reports),
        }
