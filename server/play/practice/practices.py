"""Taking up the practices that wait, and storing how each one goes.

A practice is short, so one that a server leaves unfinished is simply played again, at no cost to the student.
"""

import logging
import threading
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import ArenaError
from server.course.uploads.practices import prune_practices
from server.play.pools.dispatch import Dispatcher
from server.play.practice.field import PracticeField
from server.play.practice.run import PracticeRun
from server.schedule.periodic import PeriodicTask
from server.store.database import OUTAGES, Database, cause_of, is_outage
from server.store.models import ACTIVE, Practice, now

logger = logging.getLogger(__name__)

_CHECK_SECONDS = 1.0


class _Attempt:
    """This server's go at one practice, in a thread of its own."""

    def __init__(self, database: Database, dispatcher: Dispatcher, practice: Practice) -> None:
        self._database, self._dispatcher = database, dispatcher
        self._id, self._number = practice.id, practice.attempts
        self._run: PracticeRun | None = None
        self._leaving = False
        self._stop = threading.Event()
        self.thread = threading.Thread(target=self._play_safely, name="practice", daemon=True)

    def _row(self, session: Session) -> Practice | None:
        """None once the practice has ended, has been deleted, or is another server's."""
        row = session.get(Practice, self._id, with_for_update=True)
        return row if row and row.attempts == self._number and row.status in ACTIVE else None

    def report(self, session: Session) -> None:
        """Store the progress, which also says that this server is alive, and learn whether to stop."""
        row = self._row(session)
        if row is None or row.stopping:
            self._stop.set()
        if row:
            row.heard_at = now()
            if self._run and self._run.progress:
                _copy_progress(self._run, row)

    def leave(self) -> None:
        self._leaving = True
        self._stop.set()

    def release(self, session: Session) -> None:
        """So that the next server takes the practice up at once."""
        if row := self._row(session):
            row.heard_at = None

    def _play_safely(self) -> None:
        try:
            try:
                self._play()
            except Exception as error:
                if not self._leaving and not is_outage(error):
                    logger.error("a practice failed: %s", cause_of(error), exc_info=not isinstance(error, ArenaError))
                    self._fail(error)
        except OUTAGES as error:
            logger.error("a practice will be played again: %s", cause_of(error))

    def _play(self) -> None:
        with self._database.read() as session:
            if (practice := session.get(Practice, self._id)) is None:
                return
            field = PracticeField.gather(session, practice)
        self._run = run = PracticeRun(practice, field, self._dispatcher, self._stop)
        run.play()
        if self._leaving:
            return
        answer, games = run.answer(), run.kept_games()
        with self._database.write(routine=True) as session:
            if row := self._row(session):
                _copy_progress(run, row)
                row.status, row.progress, row.note, row.answer = "finished", 1.0, run.note, answer.document()
                if run.broken:  # it neither begins the entrant's hour nor counts towards it
                    row.renews_at = row.created_at
                for game in games:
                    game.practice_id = row.id
                session.add_all(games)

    def _fail(self, error: Exception) -> None:
        cause = cause_of(error) if isinstance(error, ArenaError) else "the server's log has the cause"
        with self._database.write(routine=True) as session:
            if row := self._row(session):
                row.status, row.seconds, row.answer = "failed", 0.0, {}
                row.note = f"It failed through no fault of your agent, and cost none of your time: {cause}"


def _copy_progress(run: PracticeRun, row: Practice) -> None:
    row.status, row.progress, row.seconds = "running", run.progress, run.seconds
    row.name, row.version, row.faults = run.name, run.field.version, run.faults
    row.answer = run.so_far.document()


class Practices:
    def __init__(self, database: Database, dispatcher: Dispatcher, silent_seconds: float) -> None:
        """A server that has said nothing of a practice for `silent_seconds` is taken to be dead."""
        self._database, self._dispatcher = database, dispatcher
        self._silence = timedelta(seconds=max(silent_seconds, 5 * _CHECK_SECONDS))
        self._attempts: list[_Attempt] = []
        self._task = PeriodicTask("practices", _CHECK_SECONDS, self._report_and_take_up)
        self.start, self.wake = self._task.start, self._task.wake

    def stop(self) -> None:
        self._task.stop()
        for attempt in self._attempts:
            attempt.leave()

    def join(self) -> None:
        for attempt in self._attempts:
            attempt.thread.join(timeout=10)
        if self._attempts:
            with suppress(*OUTAGES), self._database.write() as session:
                for attempt in self._attempts:
                    attempt.release(session)

    def prune(self) -> None:
        with self._database.write(routine=True) as session:
            gone = prune_practices(session)
        if gone:
            self._dispatcher.pool.remove_code(set(gone))

    def _report_and_take_up(self) -> None:
        self._attempts = [attempt for attempt in self._attempts if attempt.thread.is_alive()]
        unheard = Practice.heard_at.is_(None) | (Practice.heard_at < now() - self._silence)
        waiting = select(Practice).where(Practice.status.in_(ACTIVE), unheard).order_by(Practice.id)
        with self._database.read() as session:
            if not self._attempts and session.scalar(waiting.limit(1)) is None:
                return
        with self._database.write(routine=True) as session:
            for attempt in self._attempts:
                attempt.report(session)
            taken = session.scalars(waiting.with_for_update(skip_locked=True)).all()
            for row in taken:
                row.attempts, row.heard_at = row.attempts + 1, now()
                row.status, row.progress, row.seconds, row.answer = "queued", 0.0, 0.0, {}
        for row in taken:
            self._attempts.append(_Attempt(self._database, self._dispatcher, row))
            self._attempts[-1].thread.start()
