"""What would become of an agent if it were uploaded: the server's trial, held beside the games of `arena test`."""

import json
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import Any, Self

from agent_sdk.core.errors import ArenaError
from agent_sdk.core.game import Game
from agent_sdk.core.plain import Plain, adapter
from agent_sdk.core.seeding import derive
from agent_sdk.games.registry import outside_origin
from agent_sdk.referee.record import Record, SeatView, seat_view, to_plain
from server.cli.student.laptop.test.agent_process import AgentProcess
from server.cli.student.laptop.test.watched import WatchedSeat
from server.cli.terminal.bundle import files_to_send
from server.play.uploads.verdict import TRIAL_GAMES, Verdict, hold_trial
from server.sandbox.archive import pack, unpack
from server.sandbox.errors import RunStopped
from server.sandbox.support import SandboxOptions, sandbox_problem
from server.sandbox.worker.jobs import Code, Job, Outcome, play_on, play_with
from server.sandbox.worker.launcher import Launcher
from server.wire.competitions import Limits

_DIGEST = "tested"
_RETRY_SECONDS = 30.0
_VARIABLES_NAMED = 5


class Forecast:
    """The files are read at once, before any game can change them. The trial then goes on in a thread."""

    def __init__(self, reference: str, game: Game, seed: int, limits: Limits, whose: str) -> None:
        """`whose` names the limits."""
        self._limits, self._whose = limits, whose
        self._game, self._seed = game, derive("trial", seed)
        self._origin = outside_origin(type(game))
        self._sandboxed = sandbox_problem() is None
        self._stack, self._stop = ExitStack(), threading.Event()
        self._thread = ThreadPoolExecutor(1, "trial")
        self._games: list[tuple[Job, SeatView]] = []
        self._verdict: Verdict | None = None
        self._unsendable: str | None = None
        try:
            files, main = files_to_send(reference, game.terms)
            self._archive = pack(files)
        except (ArenaError, OSError) as error:
            self._unsendable = str(error)
        else:
            self._trial = self._thread.submit(self._hold, Code(_DIGEST, main))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.shutdown()
        self._stack.close()

    def _hold(self, code: Code) -> Verdict:
        self._play = self._in_sandbox() if self._sandboxed else self._watched()

        def play(job: Job) -> Outcome:
            if self._stop.is_set():
                raise RunStopped
            outcome = self._play(job)
            if view := self._view(job, outcome):
                self._games.append((job, view))
            return outcome

        return hold_trial(self._game, code, self._limits, play, self._seed)

    def _in_sandbox(self) -> Callable[[Job], Outcome]:
        launcher = self._stack.enter_context(Launcher(SandboxOptions(rehearse=False), self._origin))

        def play(job: Job) -> Outcome:
            outcome = play_on(launcher, replace(job, archives={_DIGEST: self._archive}))
            assert isinstance(outcome, Outcome)
            return outcome

        return play

    def _watched(self) -> Callable[[Job], Outcome]:
        folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="arena-agents-"))).resolve()
        for name, content in unpack(self._archive).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        place = {"folder": str(folder), "origin": self._origin and astuple(self._origin)}
        return lambda job: play_with(
            job, lambda _, opening, plain: WatchedSeat(opening | place | asdict(job.limits), plain)
        )

    def _view(self, job: Job, outcome: Outcome) -> SeatView | None:
        if not outcome.played.record:  # a fault cut it short
            return None
        stored = json.loads(zlib.decompress(outcome.played.record))
        record = adapter(Record).validate_python(stored | {"game": self._game.spec})
        return seat_view(self._game, record, [isinstance(sitter, Code) for sitter in job.seats].index(True))

    def warnings(self, child: AgentProcess, *, healthy: bool) -> list[str]:
        """Waits for the trial. `child` has played the live games, and is `healthy` if it made no fault in them."""
        found: list[str] = []
        if self._unsendable:
            found.append(f"`arena submit` would refuse these files: {self._unsendable}")
        else:
            try:
                self._verdict = self._trial.result()
                if self._verdict.fault:
                    found.append(f"An upload would be rejected: {self._verdict.fault}")
                elif healthy:
                    found += self._memory(child)
            except (ArenaError, OSError) as error:
                found.append(f"The upload's trial couldn't be finished on this computer: {error}")
        return found + [f"{deed['where']}: {deed['rule']}" for deed in child.notes("deed")]

    def _memory(self, child: AgentProcess) -> Iterator[str]:
        """The trial's games were each played by a fresh process. The child, which has played before, retries them."""
        child.send(games=[to_plain(view) for _, view in self._games])
        try:
            answer = child.receive(_RETRY_SECONDS)
        except ArenaError:
            yield "The agent gave no answer when it was shown the trial's games after its own."
            return
        if answer["difference"] is None:
            return
        number, turn = answer["difference"]
        job, view = self._games[number]
        changed = ", ".join(answer["changed"][:_VARIABLES_NAMED])
        afresh = "On the server, every game starts afresh from the uploaded files."
        if not (again := self._view(job, self._play(job))) or again.actions != view.actions:
            yield (
                "The agent acts differently each time that it plays the same game with the same seed, so its games "
                "can't be replayed. Draw random numbers from self.rng, and don't act on the clock."
            )
            if changed:
                yield f"The agent keeps {changed} from one game to the next. {afresh}"
        elif changed:
            yield (
                f"The agent learns across games: it keeps {changed}, and after earlier games it acted otherwise "
                f"in turn {turn} than a fresh one did. {afresh}"
            )
        else:
            yield (
                f"After earlier games the agent acted otherwise in turn {turn} than a fresh one did. It may learn "
                f"across games through a file or a library, or use random numbers as it is imported. {afresh}"
            )

    def data(self) -> Plain:
        verdict = self._verdict
        fault: dict[str, Any] | None = asdict(verdict.fault) if verdict and verdict.fault else None
        word = verdict.word if verdict else "rejected" if self._unsendable else None
        return {"verdict": word, "sandbox": self._sandboxed, "fault": fault}

    def summary(self) -> list[str]:
        """A line for the good case; the warnings tell the others."""
        if self._verdict is None or self._verdict.fault:
            return []
        where = "the sandbox" if self._sandboxed else "a stand-in for the sandbox"
        return [f"An upload would be accepted: it passed {TRIAL_GAMES} trial games in {where}, at {self._whose}."]
