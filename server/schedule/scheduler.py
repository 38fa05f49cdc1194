"""What keeps a server's runs going: it fills slots, claims runs and renews their leases."""

import logging
import threading
from collections.abc import Callable, Mapping, Sized
from contextlib import suppress
from datetime import timedelta

from cachetools import TTLCache
from sqlalchemy import or_, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from agent_sdk.core.errors import ArenaError
from server.sandbox.errors import RunStopped
from server.schedule.calendar import Settled, keep_calendars
from server.schedule.leases import Lease, Leases
from server.schedule.periodic import PeriodicTask
from server.schedule.queue import awaits_uploads, fill_due_slots
from server.store.database import Database, cause_of, is_outage
from server.store.models import Run, now
from server.wire.competitions import Entry

logger = logging.getLogger(__name__)

_TICK = 0.5
_SETTLED_SECONDS = 300
"""An upload that came in time can be stored very late, so even a settled competition is looked at now and then."""
_GATHERING = timedelta(seconds=4)

Driver = Callable[[Lease, str], None]
"""Plays a run of the named competition to its end."""


class Scheduler:
    def __init__(
        self,
        database: Database,
        leases: Leases,
        connected: Callable[[str], Sized],
        drivers: Mapping[Entry, Driver],
        chores: Callable[[], None],
    ) -> None:
        self._database = database
        self._leases = leases
        self._connected = connected
        self._drivers = drivers
        self._chores = chores
        self._started_at = now()
        self._playing: dict[int, tuple[Lease, threading.Thread]] = {}
        self._settled: Settled = TTLCache(1000, _SETTLED_SECONDS)
        self.ticks = PeriodicTask("the schedule", _TICK, self._tick)
        self._renewals = PeriodicTask("renewing leases", leases.renew_every, self._renew)

    def start(self) -> None:
        self._leases.open()
        self._renewals.start()
        self.ticks.once()  # before the first request, which must not find a dead server's run still going
        self.ticks.start()

    def wake(self) -> None:
        self._renewals.wake()  # a renewal is also how a run learns that it was cancelled
        self.ticks.wake()

    def stop(self) -> None:
        self.ticks.stop()
        self._renewals.stop()
        for lease, _ in self._playing.values():
            lease.stop.set()

    def join(self) -> None:
        """After `stop`, wait for the runs to give up their leases."""
        for _, thread in self._playing.values():
            thread.join(timeout=10)
        self._leases.close()

    def _renew(self) -> None:
        for lease, thread in list(self._playing.values()):
            if thread.is_alive():
                with suppress(RunStopped):
                    self._leases.renew(lease)

    def _tick(self) -> None:
        self._playing = {run: playing for run, playing in self._playing.items() if playing[1].is_alive()}
        self._claim_runs()  # first, so that a dead server's live run doesn't make a slot count as skipped
        planned = keep_calendars(self._database, self._settled)  # before the slots, so that a final goes first
        if fill_due_slots(self._database) or planned:
            self._claim_runs()
        self._chores()
        self._database.recover()

    def _must_wait(self, session: Session, run: Run) -> bool:
        """Whether a queued run would leave out someone who is about to be ready."""
        if run.status != "queued":
            return False
        age = now() - run.created_at
        if run.competition.entry == "upload":
            return awaits_uploads(session, run)
        # Agents need a moment to find a restarted server, and they may be waiting at another one.
        reconnecting = (run.slot is not None or run.final) and now() - self._started_at < _GATHERING
        return reconnecting or (not self._connected(run.competition.name) and age < _GATHERING / 4)

    def _claim_runs(self) -> None:
        claimable = or_(Run.status == "queued", (Run.status == "running") & (Run.lease_until <= now()))
        with self._database.read() as session:
            ready = [
                (run.id, run.competition.name, run.competition.entry)
                for run in session.scalars(select(Run).where(claimable).order_by(Run.id)).all()
                if run.id not in self._playing and not self._must_wait(session, run)
            ]
        for run_id, name, entry in ready:
            if lease := self._leases.claim(name, run_id):
                thread = threading.Thread(target=self._play, args=(lease, name, entry), daemon=True)
                self._playing[run_id] = lease, thread
                thread.start()

    def _play(self, lease: Lease, name: str, entry: Entry) -> None:
        about = {"run": lease.run_id, "competition": name}
        logger.info("run started", extra=about)
        try:
            self._drivers[entry](lease, name)
            logger.info("run finished", extra=about)
        except RunStopped:
            logger.info("run stopped", extra=about)
            self._leases.release(lease, entry)
        except Exception as error:
            if is_outage(error):  # the lease runs out, and the run is dealt with like one whose server died
                logger.error("run interrupted by the database: %s", cause_of(error), extra=about)
                return
            known = isinstance(error, ArenaError)
            logger.error("run failed: %s", error, exc_info=not known, extra=about)
            note = str(error) if known else "the platform failed; the server's log has the cause"
            with suppress(RunStopped, SQLAlchemyError), self._database.write() as session:
                lease.write(session, status="failed", note=note, ended_at=now())
        self.ticks.wake()
