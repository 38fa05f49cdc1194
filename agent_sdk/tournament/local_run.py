"""Playing a plan's games in process."""

import gc
import operator
import os
import pickle
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice

from agent_sdk.agents.faults import Fault
from agent_sdk.agents.imports import SOURCES
from agent_sdk.agents.watchdog import Watchdog
from agent_sdk.core.errors import ArenaError, UsageError
from agent_sdk.core.game import Game
from agent_sdk.core.seeding import derive, global_random_state_kept, seed_globals
from agent_sdk.core.streams import replace_unencodable_output
from agent_sdk.core.text import show
from agent_sdk.games.origins import Origin
from agent_sdk.games.registry import open_origin, outside_origin
from agent_sdk.referee.record import Record
from agent_sdk.referee.turns import TimeLimits, play_local
from agent_sdk.tournament.dealing import Fixture
from agent_sdk.tournament.field import BrokenFactory, Contender, reuses_an_agent, specimen_of
from agent_sdk.tournament.standings import Identity

Played = tuple[Fixture, Record]

_BATCH = 10
_MAX_WORKERS = 256

FORFEIT = Fault("forfeit", "not played, because the agent ran out of time in an earlier game")


def entrant_id(position: int, name: str) -> str:
    return derive("entrant", position, name)[:12]


def choose_seed(seed: int | None) -> int:
    """The caller's seed, or a new one that is short enough to type again."""
    try:
        return secrets.randbelow(10**9) if seed is None else operator.index(seed)
    except TypeError:
        raise UsageError(f"the seed is {show(seed)}; it must be a whole number") from None


@contextmanager
def _safe_path() -> Iterator[None]:
    """While workers start. A student's `random.py` in the working directory would otherwise replace Python's."""
    added = "PYTHONSAFEPATH" not in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    try:
        yield
    finally:
        if added:
            del os.environ["PYTHONSAFEPATH"]


def _prepare_worker(origin: Origin | None) -> None:
    """A worker loads a game file before it meets that file's classes in a pickle. The file may print."""
    replace_unencodable_output()
    open_origin(origin)
    gc.freeze()  # so that collecting earlier games' modules needn't walk through all of ours


@dataclass
class LocalRun:
    game: Game
    entrants: Sequence[Contender]
    spares: Sequence[Contender] = ()
    """Who takes spare seats, unranked. Without any, entrants who aren't at that table stand in."""
    turn_seconds: float | None = None
    limits: TimeLimits | None = None
    scores_only: bool = False
    """Whether records go without actions and outcomes. Those are slow to bring back from a worker."""
    _timed_out: set[int] = field(default_factory=set)

    def identities(self) -> list[Identity]:
        return [
            Identity(entrant_id(position, each.name), each.name, each.bot)
            for position, each in enumerate(self.entrants)
        ]

    def _seated(self, fixture: Fixture) -> list[Contender]:
        size = len(self.entrants)
        if max(fixture.positions) < size:
            return [self.entrants[position] for position in fixture.positions]
        absent = [each for position, each in enumerate(self.entrants) if position not in fixture.positions]
        everyone = [*self.entrants, *(self.spares or absent)]
        return [everyone[position] for position in fixture.positions]

    def _play(self, fixture: Fixture) -> Record:
        seated = self._seated(fixture)
        factories = [
            BrokenFactory(FORFEIT) if position in self._timed_out else each.factory
            for position, each in zip(fixture.positions, seated, strict=True)
        ]
        seed_globals(f"{fixture.run_seed} {fixture.number}")
        names = [each.name for each in seated]
        record = play_local(self.game, fixture.seed, fixture.agent_seeds(), factories, names, self.limits)
        return replace(record, actions=[], outcomes=None) if self.scores_only else record

    def _note_timeouts(self, fixture: Fixture, record: Record) -> None:
        for fault in record.faults:
            if fault.kind == "timeout":
                self._timed_out.add(fixture.positions[fault.seat])

    def _play_here(self, fixtures: Iterable[Fixture]) -> Iterator[Played]:
        with global_random_state_kept(), Watchdog(self.turn_seconds):
            for fixture in fixtures:
                record = self._play(fixture)
                self._note_timeouts(fixture, record)
                yield fixture, record

    def _play_batch(self, fixtures: list[Fixture], sources: dict[str, bytes]) -> list[Played]:
        SOURCES.update(sources)
        for each in self.entrants if self.limits else ():  # a new process has yet to import their libraries
            specimen_of(each.factory, self.game)
        return list(self._play_here(fixtures))

    def _play_in_workers(self, fixtures: Iterator[Fixture], workers: int) -> Iterator[Played]:
        # joblib, because it can send a notebook's classes and lambdas to another process.
        from joblib import Parallel, delayed
        from joblib.externals.loky import BrokenProcessPool

        batches, sources = iter(lambda: list(islice(fixtures, _BATCH)), []), dict(SOURCES)
        origin = outside_origin(type(self.game))
        parallel = Parallel(workers, return_as="generator", initializer=_prepare_worker, initargs=(origin,))
        try:
            with _safe_path():
                results = parallel(delayed(self._play_batch)(batch, sources) for batch in batches)
            for batch in results:
                for fixture, record in batch:
                    self._note_timeouts(fixture, record)
                    yield fixture, record
        except (BrokenProcessPool, pickle.PicklingError) as error:
            cause = "an agent ended its process, or holds something that can't be sent to one"
            raise ArenaError(f"a worker process failed: {cause}; try with one worker") from error

    def _state_problem(self) -> str | None:
        """Why the games depend on each other, if they do."""
        if any(getattr(each.factory, "keep_state", False) for each in self.entrants):
            return "--keep-state needs one worker, since each process would keep a state of its own"
        for each in self.entrants:
            if reuses_an_agent(each.factory, self.game):
                return (
                    f"{each.name} uses the same agent object in every game, and each worker would train a copy of its "
                    "own; pass workers=1, or make a new agent for each game"
                )
        return None

    def play(self, fixtures: Iterable[Fixture], workers: int = 1) -> Iterator[Played]:
        """The games in order. `workers` is a number of processes, or -1 for one a core."""
        if type(workers) is not int or not (workers == -1 or 1 <= workers <= _MAX_WORKERS):
            raise UsageError(f"workers is {show(workers)}; it must be from 1 to {_MAX_WORKERS}, or -1 for one a core")
        if workers != 1 and (problem := self._state_problem()):
            raise UsageError(problem)
        return self._play_here(fixtures) if workers == 1 else self._play_in_workers(iter(fixtures), workers)
