import random

import numpy as np

from agent_sdk import simulate
from agent_sdk.core.seeding import run_seed, stream
from sample_agents import RandomBidder, Truthful


def draws(seed):
    """What each new agent drew, in an `__init__` that doesn't call `super().__init__()`."""
    found = []

    class Drawing(Truthful):
        def __init__(self):
            found.append((self.rng.random(), random.random(), np.random.random()))

    results = simulate("adx-two-day", [Drawing] * 3, games=3, seed=seed, settings={"players": 3, "users": 100})
    assert not any(row.faults for row in results.standings)
    return found


def test_every_seat_of_every_game_has_a_new_agent_with_its_own_repeatable_numbers():
    first = draws(1)
    assert first == draws(1)
    assert len({number for numbers in first + draws(2) for number in numbers}) == 2 * 9 * 3


def test_the_callers_random_numbers_are_left_alone():
    python_state, numpy_state = random.getstate(), np.random.get_state()
    draws(1)
    assert random.getstate() == python_state
    np.testing.assert_equal(np.random.get_state(), numpy_state)


def test_results_name_the_seed_that_repeats_them():
    results = simulate("adx-two-day", [RandomBidder] * 10, games=1)
    assert simulate("adx-two-day", [RandomBidder] * 10, games=1, seed=results.seed) == results


def test_streams_differ_by_seed_purpose_and_day():
    keys = [("a", "users", 1), ("b", "users", 1), ("a", "ties", 1), ("a", "users", 2)]
    assert len({stream(*key).random() for key in keys * 2}) == len(keys)


def test_a_chosen_seed_is_mixed_with_the_secret_key():
    assert len({run_seed(1), run_seed(1, "key"), run_seed(1, "other"), run_seed(2, "key")}) == 4
    assert len(bytes.fromhex(run_seed(1))) * 8 == 128
