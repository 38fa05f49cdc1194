"""Seeds are 128-bit values written in hex, each a one-way hash of the seed above it and a purpose."""

import hashlib
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

Seed = str


def derive(*parts: object) -> Seed:
    return hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=16).hexdigest()


def run_seed(chosen: int, secret_key: str = "") -> Seed:
    """The seed of a run from a number that someone chose. The key keeps students from guessing it."""
    return derive("run", chosen, secret_key)


def stream(seed: Seed, *purpose: object) -> random.Random:
    return random.Random(int(derive(seed, *purpose), 16))


def numpy_stream(seed: Seed, *purpose: object) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(int(derive(seed, *purpose), 16)))


def seed_globals(seed: Seed) -> None:
    """Make agents that draw from `random` or `numpy.random` repeatable too."""
    value = int(derive(seed, "globals"), 16)
    random.seed(value)
    np.random.seed(value & 0xFFFFFFFF)


@contextmanager
def global_random_state_kept() -> Iterator[None]:
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
