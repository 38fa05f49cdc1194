"""The pure Bayes-Nash equilibria of one round. A strategy is an option for each state."""

import math
from collections.abc import Iterator
from itertools import islice, product

import numpy as np

from agent_sdk.core.documents.story import Account, Section
from agent_sdk.games.matrix.analysis import CLOSE, best_replies
from agent_sdk.games.matrix.grids import grid
from agent_sdk.games.matrix.payoffs import StateTables

Play = tuple[tuple[int, ...], ...]
"""Everyone's moves, in each state."""
_MOST_TRIED = 50_000
_LISTED = 12


def _candidates(game: StateTables) -> Iterator[Play]:
    """The uninformed move alike in every state, and the informed reply best to that and to each other."""
    counts = [len(own) for own in game.expected.options]
    blind = [seat for seat in range(len(counts)) if seat not in game.informed]
    by_state: list[dict[tuple[int, ...], list[tuple[int, ...]]]] = []
    for table in game.tables:
        best = best_replies(table)
        by_state.append({})
        for moves in np.argwhere(
            np.logical_and.reduce([np.ones(counts, bool), *(best[it] for it in game.informed)])
        ).tolist():
            by_state[-1].setdefault(tuple(moves[seat] for seat in blind), []).append(tuple(moves))
    for fixed in sorted(by_state[0]):
        yield from product(*(each.get(fixed, ()) for each in by_state))


def _gains(game: StateTables, play: Play, seat: int) -> np.ndarray:
    """What each of a player's options earns on average, if it is played in every state."""
    rows = [
        table.net_gains[seat][(*moves[:seat], slice(None), *moves[seat + 1 :])]
        for table, moves in zip(game.tables, play, strict=True)
    ]
    return np.asarray(np.dot(game.chances, rows))


def pure_equilibria(game: StateTables) -> tuple[list[Play], bool]:
    """Those that were found, and whether the search was complete."""
    candidates = _candidates(game)
    blind = [seat for seat in range(game.expected.players) if seat not in game.informed]
    found = [
        play
        for play in islice(candidates, _MOST_TRIED // len(game.names))
        if all((gains := _gains(game, play, seat))[play[0][seat]] >= gains.max() - CLOSE for seat in blind)
    ]
    return found, next(candidates, None) is None


def _earnings(game: StateTables, play: Play) -> list[float]:
    states = list(zip(game.chances, game.tables, play, strict=True))
    seats = range(game.expected.players)
    return [math.fsum(chance * table.net_gains.item(seat, *moves) for chance, table, moves in states) for seat in seats]


def _in_words(game: StateTables, play: Play) -> str:
    def strategy(seat: int) -> str:
        names = [game.expected.options[seat][moves[seat]] for moves in play]
        by_state = ", ".join(f"{name} if {state}" for name, state in zip(names, game.names, strict=True))
        return f"player {seat + 1} plays {by_state if len(set(names)) > 1 else names[0]}"

    earned = " and ".join(f"{gain:z.4g}" for gain in _earnings(game, play))
    return f"{'; '.join(map(strategy, range(game.expected.players)))}. They earn {earned} a round."


def analyse(game: StateTables) -> Account:
    found, complete = pure_equilibria(game)
    told = " and ".join(f"player {seat + 1}" for seat in game.informed) or "nobody"
    about = f"A state is drawn for every round. Told it before moving: {told}. Everyone learns it afterwards."
    costly = any(map(any, game.expected.costs))
    grids = [
        grid(
            f"{'Net gains' if costly else 'Payoffs'} in the state {name}, with chance {chance:.4g}",
            table,
            table.net_gains,
        )
        for name, chance, table in zip(game.names, game.chances, game.tables, strict=True)
    ]
    notes = [f"- {_in_words(game, play)}" for play in found[:_LISTED]] or ["None."]
    if len(found) > _LISTED:
        notes.append(f"... and {len(found) - _LISTED:,} more; --json lists them.")
    if not complete:
        notes.append("There are too many strategies to try them all, so there may be others.")
    equilibria = [
        {"strategies": [list(own) for own in zip(*play, strict=True)], "net_gains": _earnings(game, play)}
        for play in found
    ]
    return Account(
        [Section("", notes=[game.expected.title, about]), *grids, Section("Pure Bayes-Nash equilibria", notes=notes)],
        game.to_plain() | {"bayes_nash_equilibria": equilibria, "search_complete": complete},
    )
