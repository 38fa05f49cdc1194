"""What would become of an agent if it were uploaded: the server's trial, held beside the games of `arena test`."""

import json
import sys
import threading
import zlib
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from pathlib import PurePath
from typing import Any, Self

from agent_sdk.agents.finding import imports, is_python, parse
from agent_sdk.core.errors import ArenaError
from agent_sdk.core.game import Game
from agent_sdk.core.plain import Plain, adapter
from agent_sdk.core.seeding import derive
from agent_sdk.games.registry import outside_origin
from agent_sdk.referee.record import Record, SeatView, seat_view, to_plain
from server.cli.student.laptop.test.agent_process import AgentProcess
from server.cli.terminal.lineup import NamedAgent
from server.course.uploads.archives import Upload
from server.play.uploads.verdict import TRIAL_GAMES, Verdict, hold_trial
from server.sandbox.archive import pack
from server.sandbox.errors import RunStopped
from server.sandbox.support import SandboxOptions, sandbox_problem
from server.sandbox.worker.batch import SeatLauncher, play_on
from server.sandbox.worker.jobs import Code, GameJob, Outcome
from server.sandbox.worker.launcher import Launcher
from server.sandbox.worker.spawned import UnconfinedLauncher
from server.wire.competitions import Limits

_DIGEST = "tested"
_RETRY_SECONDS = 30.0
_ON_EVERY_SERVER = {*sys.stdlib_module_names, "agent_sdk", "sample_agents", "numpy"}


def _libraries(files: Mapping[str, bytes], game: Game) -> list[str]:
    """Those that the files import, and that a server may lack."""
    own = {PurePath(part).stem for name in files for part in PurePath(name).parts}
    imported = (each for name in files if is_python(name) for each in imports(name, parse(files[name])))
    tops = {each.partition(".")[0] for each in imported if each}
    return sorted(tops - own - _ON_EVERY_SERVER - {type(game).__module__.partition(".")[0]})


class Forecast:
    """The files are read at once, before any game can change them. The trial then goes on in a thread."""

    def __init__(
        self, reference: str, game: Game, seed: int, limits: Limits, limits_name: str, *, stand_in: bool
    ) -> None:
        self.stand_in = stand_in
        self._libraries: list[str] = []
        self._limits, self._limits_name = limits, limits_name
        self._game, self._seed = game, derive("trial", seed)
        self._origin = outside_origin(type(game))
        self._sandboxed = sandbox_problem() is None
        self._stack, self._stop = ExitStack(), threading.Event()
        self._thread = ThreadPoolExecutor(1, "trial")
        self._games: list[tuple[GameJob, SeatView]] = []
        self._verdict: Verdict | None = None
        self._unsendable: str | None = None
        try:
            files, main = NamedAgent.find(reference).bundle(game.terms)
            self._upload = Upload.read(pack(files), main)  # as the server takes in what `arena submit` sends
        except (ArenaError, OSError) as error:
            self._unsendable = str(error)
        else:
            self._trial = self._thread.submit(self._hold)
            self._libraries = _libraries(files, game)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.shutdown()
        self._stack.close()

    def _hold(self) -> Verdict:
        if self._sandboxed:
            launcher = Launcher(SandboxOptions(rehearse=False), self._origin)
            self._launcher: SeatLauncher = self._stack.enter_context(launcher)
        else:
            self._launcher = self._stack.enter_context(closing(UnconfinedLauncher(self._origin)))
        code = Code(_DIGEST, self._upload.main)
        return hold_trial(self._game, code, self._limits, self._play_and_keep, self._seed)

    def _play(self, job: GameJob) -> Outcome:
        if self._stop.is_set():
            raise RunStopped
        outcomes = play_on(self._launcher, replace(job, archives={_DIGEST: self._upload.archive}))
        assert isinstance(outcomes, list)
        return outcomes[0]

    def _play_and_keep(self, job: GameJob) -> Outcome:
        outcome = self._play(job)
        if view := self._view(job, outcome):
            self._games.append((job, view))
        return outcome

    def _view(self, job: GameJob, outcome: Outcome) -> SeatView | None:
        if not outcome.played.record:  # a fault cut it short
            return None
        stored = json.loads(zlib.decompress(outcome.played.record))
        record = adapter(Record).validate_python(stored | {"game": self._game.spec})
        return seat_view(
            self._game, record, [isinstance(occupant, Code) for occupant in job.batch[0].seats].index(True)
        )

    def warnings(self, child: AgentProcess, *, healthy: bool) -> list[str]:
        """Waits for the trial. `child` has played the live games, and is `healthy` if it made no fault in them."""
        found: list[str] = []
        if self._unsendable:
            found.append(f"`arena submit` would refuse these files: {self._unsendable}")
        else:
            try:
                self._verdict = self._trial.result()
                if self._verdict.fault:
                    what = "The trial had a fault in the stand-in" if self.stand_in else "An upload would be rejected"
                    found.append(f"{what}: {self._verdict.fault}")
                elif healthy:
                    found += self._differences_in_play(child)
            except (ArenaError, OSError) as error:
                found.append(f"The upload's trial couldn't be finished on this computer: {error}")
        return found + child.forbidden_calls

    def _differences_in_play(self, child: AgentProcess) -> Iterator[str]:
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
        if not (again := self._view(job, self._play(job))) or again.actions != view.actions:
            yield (
                "The agent acts differently each time that it plays the same game with the same seed, so its games "
                "can't be replayed. Draw random numbers from self.rng, and don't act on the clock."
            )
        else:
            yield (
                f"The agent learns across games, or draws random numbers as it is imported: after earlier games it "
                f"acted otherwise in turn {turn} than a fresh one did. On the server, every game starts afresh from "
                "the uploaded files."
            )

    def data(self) -> Plain:
        verdict = self._verdict
        fault: dict[str, Any] | None = asdict(verdict.fault) if verdict and verdict.fault else None
        word = verdict.word if verdict and not self.stand_in else None
        if self._unsendable:
            word = "rejected"
        return {"verdict": word, "sandbox": self._sandboxed, "fault": fault, "libraries": self._libraries}

    def summary(self) -> str:
        """Whether an upload would be accepted. The warnings give the cause if not."""
        if self.stand_in and not self._unsendable:
            return (
                f"Whether an upload would be accepted isn't known: the table is secret, and {self._game.id} stood in "
                "for it. `arena practice` and `arena submit` play the real one."
            )
        if self._unsendable or (self._verdict and self._verdict.fault):
            return "An upload would be rejected; the first warning says why."
        if self._verdict is None:
            return "Whether an upload would be accepted isn't known; the first warning says why."
        passed = f"it passed {TRIAL_GAMES} trial games"
        accepted = "accepted"
        if self._libraries:
            accepted += f" if the server has {', '.join(self._libraries)} (see `arena libraries`)"
        if self._sandboxed:
            return f"An upload would be {accepted}: {passed} in the sandbox, at {self._limits_name}."
        return f"An upload should be {accepted}: {passed} at {self._limits_name}, though this computer has no sandbox."
