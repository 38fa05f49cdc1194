"""Showing how far the games of `arena simulate`, `compare` and `sweep` have come."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from server.cli.terminal import output

_LONG_SECONDS = 20
_SAMPLE_SECONDS = 2


@contextmanager
def playing(
    *, suggest_workers: bool, clock: Callable[[], float] = time.monotonic
) -> Iterator[Callable[[int, int], None]]:
    """A progress bar that mentions `--workers` once, if the job looks long."""
    first_ended: float | None = None  # the first game isn't timed, since it also imports the agents' libraries

    def advance(done: int, total: int) -> None:
        nonlocal first_ended, suggest_workers
        move_bar(done, total)
        if first_ended is None:
            first_ended = clock()
        elif suggest_workers and done < total:
            spent = clock() - first_ended
            if spent >= _SAMPLE_SECONDS and spent / (done - 1) * total > _LONG_SECONDS:
                suggest_workers = False
                output.notice(f"This may take over {_LONG_SECONDS} seconds. `--workers -1` plays on all your cores.")

    with output.progress("Playing") as move_bar:
        yield advance
