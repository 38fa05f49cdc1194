"""The exact answer: the long-run distribution of a Markov chain over (doubles so far, field), one step a roll."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from agent_sdk.monopoly.board import FIELDS, JAIL, PILE_SIZE, Switches, landings


def exact_shares(switches: Switches) -> NDArray[np.float64]:
    """Each field's share of all visits, with cards drawn independently."""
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
