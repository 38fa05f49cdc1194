"""The trial games that decide whether a submission is accepted."""

import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from sqlalchemy import select, update

from agent_sdk.core.errors import GameError
from server.course.competitions import game_of
from server.course.errors import Refusal
from server.play.pools.dispatch import Dispatcher
from server.play.uploads.verdict import hold_trial
from server.sandbox.errors import PlatformError, RunStopped
from server.sandbox.worker.jobs import Code
from server.store.database import Database, cause_of, is_outage
from server.store.models import Competition, Submission, now
from server.wire.competitions import Limits

logger = logging.getLogger(__name__)

_ORPHANED = timedelta(seconds=30)
_AT_ONCE = 8


class Trials:
    def __init__(self, database: Database, dispatcher: Dispatcher) -> None:
        self._database = database
        self._dispatcher = dispatcher
        self._stop = threading.Event()
        self._threads = ThreadPoolExecutor(_AT_ONCE, "trial")
        self._lock = threading.Lock()
        self._going: dict[int, Future[None]] = {}
        self._started_at = now()
        self._next_sweep = 0.0

    def begin(self, submission_id: int) -> Future[None]:
        with self._lock:
            self._going = {key: future for key, future in self._going.items() if not future.done()}
            if submission_id not in self._going:
                self._going[submission_id] = self._threads.submit(self._hold, submission_id)
            return self._going[submission_id]

    def sweep(self) -> None:
        """Take up trials that a dead server or a failing platform left. Holding one twice does no harm."""
        if time.monotonic() < self._next_sweep:
            return
        self._next_sweep = time.monotonic() + _ORPHANED.total_seconds()
        old = Submission.submitted_at < max(self._started_at, now() - _ORPHANED)
        with self._database.read() as session:
            waiting = session.scalars(select(Submission.id).where(Submission.verdict == "pending", old)).all()
        for submission_id in waiting:
            self.begin(submission_id)

    def stop(self) -> None:
        self._stop.set()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _hold(self, submission_id: int) -> None:
        try:
            try:
                verdict = self._judge(submission_id)
            except (GameError, Refusal) as error:  # it stays pending, and is tried again
                verdict = {"output": f"The trial is waiting for staff, through no fault of this agent: {error}"}
            with self._database.write() as session:
                pending = update(Submission).where(Submission.id == submission_id, Submission.verdict == "pending")
                session.execute(pending.values(**verdict))
        except RunStopped:
            pass
        except Exception as error:
            known = isinstance(error, PlatformError) or is_outage(error)
            logger.error("a trial will be held again: %s", cause_of(error), exc_info=not known)

    def _judge(self, submission_id: int) -> dict[str, Any]:
        with self._database.read() as session:
            submission = session.get_one(Submission, submission_id)
            competition = session.get_one(Competition, submission.competition_id)
            game = game_of(competition.terms, competition.definition)
        code, limits = Code(submission.digest, submission.main), Limits.model_validate(competition.limits)
        verdict = hold_trial(game, code, limits, lambda job: self._dispatcher.play(job, self._stop))
        columns: dict[str, Any] = {"verdict": verdict.word, "output": verdict.output}
        if verdict.fault:
            return columns | {"name": verdict.name or None, "fault": asdict(verdict.fault)}
        return columns | {"name": verdict.name or "agent"}
