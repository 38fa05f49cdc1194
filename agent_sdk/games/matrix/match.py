"""One match in progress."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import itemgetter

from pydantic import Field

from agent_sdk.core.chance import Chance
from agent_sdk.core.game import State
from agent_sdk.core.settings import Settings
from agent_sdk.games.matrix.agent import Information, MatrixObservation, MatrixView, Round
from agent_sdk.games.matrix.outcomes import Outcomes, Report
from agent_sdk.games.matrix.payoffs import PayoffTable

MAX_ROUNDS = 1_000_000

Moves = tuple[int, ...]
_Given = tuple[int | None, ...]  # None where the seat faulted
_Outcome = tuple[Moves, list[MatrixObservation]]


class MatrixSettings(Settings):
    rounds: int = Field(300, ge=1, le=MAX_ROUNDS, description="rounds in a match")
    information: Information = Field(
        "actions", description="actions: players know the table and see all moves; payoff: only their own payoff"
    )
    noise: float = Field(0.0, ge=0, le=1, description="the chance that a move is replaced by a random one")


def seats_from(seat: int, players: int) -> list[int]:
    """The players in the order in which one of them sees the game: itself, then round the table."""
    return [(seat + step) % players for step in range(players)]


def _payoff(table: PayoffTable, seat: int, moves: Moves, faulted: bool) -> float:
    return table.worst[seat] + table.costs[seat][moves[seat]] if faulted else table.payoffs.item(seat, *moves)


def round_seen(table: PayoffTable, settings: MatrixSettings, seat: int, moves: Moves, faulted: bool) -> Round:
    others = moves[seat + 1 :] + moves[:seat] if settings.information == "actions" else None
    return Round(moves[seat], _payoff(table, seat, moves, faulted), table.costs[seat][moves[seat]], others)


def as_played(chance: Chance, noise: float, seat: int, options: int, action: int | None) -> int:
    """After any noise. A seat that faulted gets a random move."""
    if noise and (slips := chance.stream("noise", seat)).random() < noise:
        slip = slips.randrange(options)
        action = action if action is None else slip
    return chance.stream("replacement", seat).randrange(options) if action is None else action


def report_of(choices: list[int], payoff: float, cost: float) -> Report:
    rounds = sum(choices)
    return {
        "rounds": rounds,
        "mean_cost": cost / rounds,
        "mean_payoff": payoff / rounds,
        "mean_net_gain": (payoff - cost) / rounds,
        "choices": choices,
        "total_cost": cost,
    }


class Match(State):
    def __init__(
        self, table: PayoffTable, settings: MatrixSettings, views: Sequence[MatrixView], chance: Chance
    ) -> None:
        self._table = table
        self._settings = settings
        self._chance = chance
        self._seats = tuple(range(table.players))
        self._in_order = itemgetter(*self._seats)
        self._rounds_left = settings.rounds
        self._noise = settings.noise
        self._moves: list[Moves] = []
        self._faulted: list[list[int]] = [[] for _ in views]
        self._observations: Sequence[MatrixObservation] = [MatrixObservation(view.options, view) for view in views]
        # Rounds are immutable and few, so each is made once.
        self._seen: dict[_Given, _Outcome] = {}

    def to_move(self) -> tuple[int, ...]:
        return self._seats if self._rounds_left else ()

    def observe(self, seat: int) -> MatrixObservation:
        return self._observations[seat]

    def _as_played(self, seat: int, action: int | None) -> int:
        if action is None:
            self._faulted[seat].append(len(self._moves))
        return as_played(self._chance, self._noise, seat, len(self._table.options[seat]), action)

    def play(self, actions: Mapping[int, int | None]) -> None:
        in_order = self._in_order
        given = in_order(actions)
        outcome = None if self._noise else self._seen.get(given)
        moves, self._observations = outcome or self._unusual_round(given)
        self._moves.append(moves)
        self._rounds_left -= 1

    def _unusual_round(self, given: _Given) -> _Outcome:
        """One with a fault, with noise, or with moves that haven't met before."""
        moves = tuple([self._as_played(seat, action) for seat, action in enumerate(given)])
        # Given moves are looked up in `_seen` too, so a round with a fault has a key that they can't match.
        key = (*moves, *given) if None in given else moves
        if key not in self._seen:
            rounds = (round_seen(self._table, self._settings, seat, moves, given[seat] is None) for seat in self._seats)
            self._seen[key] = (
                moves,
                [
                    MatrixObservation(options, None, own)
                    for options, own in zip(self._table.options, rounds, strict=True)
                ],
            )
        return self._seen[key]

    @cached_property
    def _counts(self) -> Counter[Moves]:
        return Counter(self._moves)

    @cached_property
    def _reports(self) -> list[Report]:
        return [self._report(seat) for seat in self._seats]

    def _report(self, seat: int) -> Report:
        table = self._table
        faulted = Counter(self._moves[number] for number in self._faulted[seat]) if self._faulted[seat] else None
        choices, payoff, cost = [0] * len(table.options[seat]), 0.0, 0.0
        for tally, was_fault in (
            ((self._counts - faulted, False), (faulted, True)) if faulted else [(self._counts, False)]
        ):
            for moves, times in tally.items():
                choices[moves[seat]] += times
                payoff += times * _payoff(table, seat, moves, was_fault)
                cost += times * table.costs[seat][moves[seat]]
        return report_of(choices, payoff, cost)

    def scores(self) -> list[float]:
        return [report["mean_net_gain"] for report in self._reports]

    def outcomes(self) -> Outcomes:
        lists = {moves: list(moves) for moves in self._counts}  # shared, since a list a round keeps the collector busy
        return {
            "moves": list(map(lists.__getitem__, self._moves)),
            "faulted": self._faulted,
            "players": self._reports,
            "house_take": sum(report["total_cost"] for report in self._reports),
        }
