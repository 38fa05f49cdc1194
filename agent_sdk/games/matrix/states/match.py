"""One match with states, in progress."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from random import Random

from agent_sdk.core.chance import Chance
from agent_sdk.core.game import State
from agent_sdk.games.matrix.match import MatrixSettings, Moves, as_played, report_of
from agent_sdk.games.matrix.outcomes import Outcomes, Report
from agent_sdk.games.matrix.states.seen import StateRound, StatesObservation, StatesView
from agent_sdk.games.matrix.states.tables import StateTables


class StatesOutcomes(Outcomes):
    states: list[int]


def round_seen(
    tables: StateTables, settings: MatrixSettings, seat: int, state: int, moves: Moves, faulted: bool
) -> StateRound:
    table = tables.tables[state]
    cost = table.costs[seat][moves[seat]]
    payoff = tables.worst[seat] + cost if faulted else table.payoffs.item(seat, *moves)
    others = moves[seat + 1 :] + moves[:seat] if settings.information == "actions" else None
    return StateRound(moves[seat], payoff, cost, others, tables.names[state])


class StatesMatch(State):
    def __init__(
        self, tables: StateTables, settings: MatrixSettings, side: Callable[[int], StatesView], chance: Chance
    ) -> None:
        self._tables, self._settings, self._side, self._chance = tables, settings, side, chance
        self._options = tables.expected.options
        self._seats = tuple(range(len(self._options)))
        self._moves: list[list[int]] = []
        self._faulted: list[list[int]] = [[] for _ in self._seats]
        self._last: Sequence[StateRound] = ()
        self._totals = [[0.0, 0.0] for _ in self._seats]
        self._states = [self._draw()]

    def _draw(self) -> int:
        def draw(rng: Random) -> int:
            return rng.choices(range(len(self._tables.names)), self._tables.chances)[0]

        return self._chance.shared(draw, self._tables.informed, "states")

    def to_move(self) -> tuple[int, ...]:
        return self._seats if len(self._moves) < self._settings.rounds else ()

    def observe(self, seat: int) -> StatesObservation:
        state = self._tables.names[self._states[-1]] if seat in self._tables.informed and self.to_move() else None
        if not self._moves:
            return StatesObservation(self._options[seat], self._side(seat), None, state)
        return StatesObservation(self._options[seat], None, self._last[seat], state)

    def play(self, actions: Mapping[int, int | None]) -> None:
        noise, state = self._settings.noise, self._states[-1]
        moves = tuple(
            as_played(self._chance, noise, seat, len(self._options[seat]), actions[seat]) for seat in self._seats
        )
        self._last = [
            round_seen(self._tables, self._settings, seat, state, moves, actions[seat] is None) for seat in self._seats
        ]
        for seat, seen in enumerate(self._last):
            self._totals[seat][0] += seen.payoff
            self._totals[seat][1] += seen.cost
            if actions[seat] is None:
                self._faulted[seat].append(len(self._moves))
        self._moves.append(list(moves))
        if self.to_move():
            self._states.append(self._draw())

    @cached_property
    def _reports(self) -> list[Report]:
        choices = [[0] * len(own) for own in self._options]
        for moves in self._moves:
            for seat, move in enumerate(moves):
                choices[seat][move] += 1
        return [report_of(own, *totals) for own, totals in zip(choices, self._totals, strict=True)]

    def scores(self) -> list[float]:
        return [report["mean_net_gain"] for report in self._reports]

    def outcomes(self) -> StatesOutcomes:
        return {
            "moves": self._moves,
            "states": self._states,
            "faulted": self._faulted,
            "players": self._reports,
            "house_take": sum(report["total_cost"] for report in self._reports),
        }
