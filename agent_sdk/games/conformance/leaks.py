"""Looking for secrets in what a seat is shown.

The method: play a game again with the same actions, but with the other seats' secrets drawn afresh. What a seat is
shown before anyone could act on those secrets must not change.
"""

import json
import random
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice, product
from typing import Any, TypeVar

from agent_sdk.core.chance import Chance
from agent_sdk.core.documents.seat_history import is_shown
from agent_sdk.core.game import Game
from agent_sdk.core.plain import Plain, through_json
from agent_sdk.core.seeding import Seed, derive
from agent_sdk.core.text import one_line
from agent_sdk.games.conformance.traces import Failed, Trace, trace
from agent_sdk.referee.record import seat_view, to_plain
from agent_sdk.referee.replay import recorded_turn
from agent_sdk.referee.table import Table

T = TypeVar("T")

_DRAWS_TRIED = 3
_SEATS_TRIED = 6
_TRIES_TO_DIFFER = 50  # a secret such as a coin would often come out the same
_REPLAYED_TURNS = 1500  # for one check, so that long games get fewer replays than short ones


class _Redrawn(Chance):
    """From the turn `since` on, every secret but that of the seat `kept` is drawn afresh."""

    def __init__(self, seed: Seed, players: int, kept: int, since: int) -> None:
        super().__init__(seed, players)
        self.turn = 0
        self.drew_in: list[int] = []
        self._kept, self._since = kept, since
        self._other = Chance(derive(seed, "redrawn", kept), players)

    def _note_draw(self) -> bool:
        """Returns whether this draw is one to make afresh."""
        if self.turn not in self.drew_in[-1:]:
            self.drew_in.append(self.turn)
        return self.turn >= self._since

    def private(self, draw: Callable[[random.Random, int], T], *purpose: object) -> list[T]:
        drawn = super().private(draw, *purpose)
        if not self._note_draw():
            return drawn
        fresh = self._other.private(draw, *purpose)
        fresh[self._kept] = drawn[self._kept]
        return fresh

    def shared(self, draw: Callable[[random.Random], T], seats: Collection[int], *purpose: object) -> T:
        drawn = super().shared(draw, seats, *purpose)
        if not self._note_draw() or self._kept in seats:
            return drawn
        fresh = (self._other.shared(draw, seats, *purpose) for _ in range(_TRIES_TO_DIFFER))
        return next((each for each in fresh if each != drawn), drawn)

    def deal(self, deck: Iterable[T], each: int = 1) -> list[list[T]]:
        rest = list(deck)
        hands = super().deal(rest, each)
        if not self._note_draw():
            return hands
        for card in hands[self._kept]:
            rest.remove(card)
        self._other.stream("deal").shuffle(rest)
        return [hand if seat == self._kept else [rest.pop() for _ in hand] for seat, hand in enumerate(hands)]


def _again(game: Game, first: Trace, seat: int, since: int, silent: Collection[int] = ()) -> tuple[Trace, list[int]]:
    """The game with others' secrets redrawn, and the turns in which secrets were drawn. `silent` seats fault."""
    chance = _Redrawn(first.record.seed, game.players, seat, since)
    held = [[None if other in silent else action for other, action in enumerate(row)] for row in first.record.actions]

    def replies(table: Table) -> Any:
        chance.turn = table.turn
        held.extend([[None] * game.players] * (table.turn - len(held)))
        return recorded_turn(table, held)

    return trace(game, chance, replies), chance.drew_in


def _trials(game: Game, games: Sequence[Trace]) -> list[tuple[Trace, int]]:
    seats = range(min(game.players, _SEATS_TRIED))
    affordable = _REPLAYED_TURNS // max(1, len(games[0].record.actions)) // game.players
    return list(islice(product(games, seats), max(len(seats), affordable)))


def _secret_part(game: Game, data: Plain) -> Plain:
    return {key: part for key, part in data.items() if key not in game.reveals} if isinstance(data, dict) else data


def _difference(one: Plain, other: Plain, path: str = "") -> str:
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        key = next(key for key in one if one[key] != other[key])
        return _difference(one[key], other[key], f"{path}.{key}")
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        index = next(index for index, part in enumerate(one) if part != other[index])
        return _difference(one[index], other[index], f"{path}[{index}]")
    values = " and then ".join(one_line(json.dumps(each)) for each in (one, other))
    return f"{path.lstrip('.') or 'it'} was {values}"


def no_seed_is_shown(game: Game, games: Sequence[Trace]) -> None:
    record = games[0].record
    for seat in range(game.players):
        text = json.dumps([games[0].seen[seat], to_plain(seat_view(game, record, seat))])
        seeds = [record.seed, *(seed for other, seed in enumerate(record.agent_seeds) if other != seat)]
        if any(seed in text or str(int(seed, 16)) in text for seed in seeds):
            raise Failed(f"seat {seat} is shown a seed, from which it could work out the luck of the deal")


def observations_keep_secrets(game: Game, games: Sequence[Trace]) -> str | None:
    draws = _again(game, games[0], 0, 0)[1][:_DRAWS_TRIED]
    if not draws:
        return "not tried: the game draws nothing with chance.private, chance.shared or chance.deal"
    for (first, seat), since in product(_trials(game, games), draws):
        again = _again(game, first, seat, since)[0]
        turn = next((turn for turn in first.seen[seat] if turn > since), None)
        if turn is None or turn > len(first.record.actions) or turn not in again.seen[seat]:
            continue
        if any(fault.turn < turn for fault in again.record.faults):  # an action that needed the old secret
            continue
        before, after = (_secret_part(game, each.seen[seat][turn]) for each in (first, again))
        if before != after:
            raise Failed(
                f"the observation of seat {seat} in turn {turn} changed when only other seats' secrets did: "
                f"{_difference(before, after)}"
            )
    return None


def _distinctive_numbers(data: Plain) -> Iterator[float]:
    """Those with too many digits to be met twice by chance."""
    parts = [data]
    for part in parts:
        if isinstance(part, dict | list):
            parts.extend(part.values() if isinstance(part, dict) else part)
        elif isinstance(part, float) and not part.is_integer() and float(f"{part:.8g}") != float(f"{part:.14g}"):
            yield part


def views_hold_only_what_was_shown(game: Game, games: Sequence[Trace]) -> None:
    """Two games that look the same to a seat must give it the same view."""
    if is_shown(seat_view(game, games[0].record, 0).outcomes):
        return
    advice = "; if that is meant, name its key in the game's `reveals`"
    views: dict[str, Plain] = {}

    def note(played: Trace, seat: int) -> Plain:
        view = _secret_part(game, through_json(seat_view(game, played.record, seat).outcomes))
        known = json.dumps([seat, played.seen[seat], played.actions_of(seat), played.record.scores[seat]])
        if views.setdefault(known, view) != view:
            change = _difference(views[known], view)
            raise Failed(f"the view of seat {seat} holds something that it was never shown: {change}{advice}")
        return view

    for first, seat in _trials(game, games):
        others = [other for other in range(game.players) if other != seat]
        theirs = set(_distinctive_numbers([[first.seen[other], first.actions_of(other)] for other in others]))
        own = set(_distinctive_numbers([first.seen[seat], first.actions_of(seat), first.record.scores]))
        if leaked := (theirs - own).intersection(_distinctive_numbers(note(first, seat))):
            raise Failed(f"the view of seat {seat} holds {min(leaked)}, which only other seats knew{advice}")
        never = game.max_turns + 1
        for since, silent in ((0, []), (never, others[-1:]), (0, others), (never, others)):
            note(_again(game, first, seat, since, silent)[0], seat)
