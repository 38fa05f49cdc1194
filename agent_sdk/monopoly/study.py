"""The simulation beside the exact answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count, product
from numbers import Integral
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from agent_sdk.core.errors import UsageError
from agent_sdk.core.figures.intervals import margin_from
from agent_sdk.core.seeding import numpy_stream
from agent_sdk.core.text import show
from agent_sdk.monopoly.board import FIELDS, JAIL, NAMES, PILE_SIZE, SCENARIOS, Switches, landings
from agent_sdk.monopoly.simulation import Shuffle, count_visits

_BATCH = 10_000
_MOST = {"players": 100, "games": 10_000_000, "rounds": 1_000_000}
_MOST_TURNS_A_GAME = 2_000_000
_MOST_TURNS = 5_000_000_000


def exact_shares(switches: Switches) -> NDArray[np.float64]:
    """Each field's share of all visits, with cards drawn independently.

    It is the long-run distribution of a Markov chain over (doubles so far, field), one step a roll.
    """
    _, rest, jailed = landings(switches)
    counts = 3 if switches.doubles else 1
    steps = np.zeros((counts, FIELDS, counts, FIELDS))
    for doubles, field, first, second in product(range(counts), range(FIELDS), range(1, 7), range(1, 7)):
        after = doubles + 1 if switches.doubles and first == second else 0
        if after == 3:
            steps[doubles, field, 0, JAIL - 1] += 1 / 36
        else:
            landed = (field + first + second) % FIELDS
            np.add.at(steps[doubles, field], (np.where(jailed[landed], 0, after), rest[landed]), 1 / 36 / PILE_SIZE)
    states = counts * FIELDS
    # One balance equation follows from the others, so it is replaced by "the shares add up to 1".
    balance = steps.reshape(states, states).T - np.eye(states)
    balance[-1] = 1
    shares: NDArray[np.float64] = np.linalg.solve(balance, np.eye(states)[-1]).reshape(counts, FIELDS).sum(axis=0)
    return np.abs(shares.round(14))


@dataclass(frozen=True)
class FieldShare:
    """Shares are in percent of all visits."""

    field: int
    name: str
    simulated: float
    margin: float | None
    """Half the width of the simulated share's 95% interval; None with only one game."""
    exact: float


@dataclass(frozen=True)
class MonopolyStudy:
    name: str
    jail: bool
    doubles: bool
    cards: bool
    visits: int
    fields: tuple[FieldShare, ...]


def _check_counts(**counts: int) -> None:
    for name, value in counts.items():
        if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= _MOST[name]:
            raise UsageError(f"{name} is {show(value)}; it must be a whole number from 1 to {_MOST[name]:,}")
    turns = int(counts["players"]) * int(counts["rounds"])
    if turns > _MOST_TURNS_A_GAME:
        raise UsageError(f"players x rounds is {turns:,}; the limit is {_MOST_TURNS_A_GAME:,}")
    if (turns := turns * int(counts["games"])) > _MOST_TURNS:
        raise UsageError(f"players x rounds x games is {turns:,}; the limit is {_MOST_TURNS:,}")


def simulate_monopoly(
    scenario: str = "cards",
    *,
    jail: bool | None = None,
    doubles: bool | None = None,
    cards: bool | None = None,
    shuffle: Shuffle = "cut",
    players: int = 5,
    games: int = 1000,
    rounds: int = 100,
    seed: int = 1,
    progress: Callable[[int, int], None] | None = None,
) -> MonopolyStudy:
    """How often a token rests on each field. A switch that is given overrides the scenario's.

    `progress` is called with the work done and the work in all.
    """
    if scenario not in SCENARIOS:
        raise UsageError(f"there is no scenario {show(scenario)}; they are {', '.join(SCENARIOS)}")
    if shuffle not in get_args(Shuffle):
        raise UsageError(f"shuffle is {show(shuffle)}; it must be 'cut' or 'full'")
    _check_counts(players=players, games=games, rounds=rounds)
    given = {"jail": jail, "doubles": doubles, "cards": cards}
    switches = replace(SCENARIOS[scenario], **{name: bool(on) for name, on in given.items() if on is not None})
    chance, starts, done = numpy_stream(str(seed), "monopoly"), range(0, games, _BATCH), count(1)
    tick = (lambda: progress(next(done), rounds * len(starts))) if progress else None
    totals, products = np.zeros(FIELDS), np.zeros((FIELDS, FIELDS))
    for start in starts:
        visits = count_visits(switches, shuffle, players, min(_BATCH, games - start), rounds, chance, tick).astype(
            float
        )
        totals += visits.sum(axis=0)
        products += visits.T @ visits
    shares, exact = totals / totals.sum(), exact_shares(switches)
    # Games are independent but visits aren't, so the interval is that of a ratio over games: from the spread of
    # each game's visits to the field less the field's share of all the game's visits.
    squares = products.diagonal() - 2 * shares * products.sum(axis=1) + shares**2 * products.sum()
    variances = np.maximum(squares, 0) / max(1, games - 1) * (100 * games / totals.sum()) ** 2
    fields = tuple(
        FieldShare(
            index + 1, name, float(100 * shares[index]), margin_from(games, variances[index]), float(100 * exact[index])
        )
        for index, name in enumerate(NAMES)
    )
    return MonopolyStudy(switches.name, switches.jail, switches.doubles, switches.cards, int(totals.sum()), fields)
