"""The trial games that decide whether a submission is accepted."""

import hashlib
import logging
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import asdict, replace
from datetime import timedelta
from functools import partial
from typing import Any

from cachetools import TTLCache
from sqlalchemy import ColumnElement, select, update

from agent_sdk.core.errors import GameError
from agent_sdk.core.game import Game
from server.course.competitions import game_of
from server.course.errors import Refusal
from server.course.uploads.archives import Upload
from server.play.pools.dispatch import Dispatcher
from server.play.pools.queue import Ticket, Urgency
from server.play.uploads.verdict import hold_trial
from server.sandbox.errors import PlatformError, RunStopped
from server.sandbox.worker.jobs import Code, pack_game
from server.store.database import Database, cause_of, is_outage
from server.store.models import Competition, Entrant, Submission, now
from server.wire.competitions import Limits

logger = logging.getLogger(__name__)

_ORPHANED = timedelta(seconds=30)
_ANSWER_SECONDS = 600  # for staff to say yes to what a trial has shown

Columns = dict[str, Any]
"""What a trial sets on a version."""


class Trials:
    def __init__(self, database: Database, dispatcher: Dispatcher) -> None:
        self._database = database
        self._dispatcher = dispatcher
        self._stop = threading.Event()
        self._lock = threading.Lock()
        self._going: dict[int, Future[None]] = {}
        self._ahead: TTLCache[object, Future[Columns]] = TTLCache(100, _ANSWER_SECONDS)
        self._started_at = now()
        self._next_sweep = 0.0

    def begin(self, submission: Submission) -> Future[None]:
        """A trial keeps its worker for all its games, so it waits only once."""
        ticket = Ticket(Urgency.TRIAL, submission.competition_id, submission.entrant_id)
        with self._lock:
            self._going = {key: future for key, future in self._going.items() if not future.done()}
            if submission.id not in self._going:
                self._going[submission.id] = self._dispatcher.queue.submit(ticket, partial(self._hold, submission.id))
            return self._going[submission.id]

    def begin_unstored(self, competition_id: int, upload: Upload) -> Future[Columns]:
        """Try code before it is stored. Asking again soon, as the yes to a preview does, gives the same trial."""
        with self._database.read() as session:
            competition = session.get_one(Competition, competition_id)
            game = game_of(competition.terms, competition.definition)
        code = Code(hashlib.sha256(upload.archive).hexdigest(), upload.main)
        limits = Limits.model_validate(competition.limits)
        key = code.digest, code.main, pack_game(game), repr(limits)
        with self._lock:
            trial = self._ahead.get(key)
            if trial is None or (trial.done() and (trial.exception() or trial.result()["verdict"] != "accepted")):
                work = partial(self._play, game, code, limits, {code.digest: upload.archive})
                trial = self._ahead[key] = self._dispatcher.queue.submit(Ticket(Urgency.TRIAL, competition.id), work)
            return trial

    def sweep(self) -> None:
        """Take up trials that a dead server or a failing platform left. Holding one twice does no harm."""
        if time.monotonic() < self._next_sweep:
            return
        self._next_sweep = time.monotonic() + _ORPHANED.total_seconds()
        self._begin_pending(Submission.submitted_at < max(self._started_at, now() - _ORPHANED))

    def begin_baselines(self) -> None:
        """Baselines are the only versions that a staff step stores."""
        self._begin_pending(Submission.entrant_id.in_(select(Entrant.id).where(Entrant.baseline)))

    def _begin_pending(self, which: ColumnElement[bool]) -> None:
        pending = select(Submission).where(Submission.verdict == "pending", which).order_by(Submission.id)
        with self._database.read() as session:
            waiting = session.scalars(pending).all()
        for submission in waiting:
            self.begin(submission)

    def stop(self) -> None:
        self._stop.set()

    def _hold(self, submission_id: int) -> None:
        if self._stop.is_set():
            return
        try:
            try:
                verdict = self._judge(submission_id)
            except (GameError, Refusal, PlatformError) as error:  # it stays pending, and is tried again
                logger.error("a trial will be held again: %s", error)
                verdict = {"output": f"The trial is waiting for staff, through no fault of this agent: {error}"}
            with self._database.write() as session:
                pending = update(Submission).where(Submission.id == submission_id, Submission.verdict == "pending")
                session.execute(pending.values(**verdict))
        except RunStopped:
            pass
        except Exception as error:
            logger.error("a trial will be held again: %s", cause_of(error), exc_info=not is_outage(error))

    def _judge(self, submission_id: int) -> Columns:
        with self._database.read() as session:
            submission = session.get_one(Submission, submission_id)
            competition = session.get_one(Competition, submission.competition_id)
            game = game_of(competition.terms, competition.definition)
        code, limits = Code(submission.digest, submission.main), Limits.model_validate(competition.limits)
        return self._play(game, code, limits, {})

    def _play(self, game: Game, code: Code, limits: Limits, archives: Mapping[str, bytes]) -> Columns:
        verdict = hold_trial(
            game, code, limits, lambda job: self._dispatcher.play(replace(job, archives=archives), self._stop)[0]
        )
        columns: Columns = {"verdict": verdict.word, "output": verdict.output}
        if verdict.fault:
            return columns | {"name": verdict.name or None, "fault": asdict(verdict.fault)}
        return columns | {"name": verdict.name or "agent"}
