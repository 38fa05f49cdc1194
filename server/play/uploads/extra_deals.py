"""Extra deals: in spare time, the latest run's field plays on, for the overall table alone.

Each batch has a fresh seed and is added to the table as a whole. So a restart loses one batch at most, and two servers
can both play without a lease.
"""

import logging
import math
import secrets
import threading
import time
from dataclasses import replace
from typing import cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import ArenaError
from agent_sdk.tournament.dealing import Dealing, Plan
from agent_sdk.tournament.standings import Tally
from server.course.competitions import game_of
from server.play.pools.dispatch import Dispatcher
from server.play.pools.queue import Ticket, Urgency
from server.play.uploads.field import HostedField
from server.results.overall import add_games, field_digest
from server.results.pooling import PooledScores
from server.sandbox.errors import RunStopped
from server.schedule.periodic import PeriodicTask
from server.store.database import Database, cause_of, is_outage
from server.store.models import Competition, OverallTable, Participant, Run
from server.store.queries import frozen_run

logger = logging.getLogger(__name__)

_CHECK_SECONDS = 1.0
_BATCH_SECONDS = 2.0
"""Quick deals are played several at a time, so that the table isn't written too often."""


def _seconds_left(session: Session, table: OverallTable) -> float:
    competition = session.get_one(Competition, table.competition_id)
    return 0.0 if competition.closed or frozen_run(session, competition.id) else _unspent(competition, table)


def _unspent(competition: Competition, table: OverallTable) -> float:
    return max(0.0, 60 * competition.extra_minutes - table.extra_seconds)


class _Dealer:
    """Plays the extra deals after one run, in a thread of its own, until it is stopped or has nothing more to do."""

    def __init__(self, database: Database, dispatcher: Dispatcher, competition_id: int, run_id: int) -> None:
        self._database, self._dispatcher = database, dispatcher
        self._competition_id, self.run_id = competition_id, run_id
        self._ends = math.inf
        self.stop = threading.Event()
        self.thread = threading.Thread(target=self._play_safely, name="extra deals", daemon=True)

    def is_overdue(self) -> bool:
        return time.monotonic() > self._ends

    def _overall_table(self, session: Session, *, lock: bool = False) -> OverallTable:
        table = session.get(OverallTable, self._competition_id, with_for_update=lock or None)
        if table is None or table.run_id != self.run_id:
            raise RunStopped
        return table

    def _play_safely(self) -> None:
        try:
            self._play()
        except RunStopped:
            if self.is_overdue():
                self._give_up()
        except Exception as error:
            known = isinstance(error, ArenaError) or is_outage(error)
            logger.error("extra deals stopped: %s", cause_of(error), exc_info=not known, extra={"run": self.run_id})
            if not is_outage(error):
                self._give_up()

    def _give_up(self) -> None:
        """Mark all the time for extra deals as spent, so that none are played until the next run."""
        with self._database.write(routine=True) as session:
            table = session.get(OverallTable, self._competition_id, with_for_update=True)
            if table and table.run_id == self.run_id:
                table.extra_seconds += _unspent(session.get_one(Competition, self._competition_id), table)

    def _play(self) -> None:
        with self._database.read() as session:
            run, digest = session.get_one(Run, self.run_id), self._overall_table(session).field
            game = game_of(run.terms, run.competition.definition)
            unchanged = field_digest(session, run, game) == digest  # or someone was erased, or the game's code is new
            field = HostedField.of_run(session, run, game)
            forfeits = select(Participant.position).where(
                Participant.run_id == run.id, Participant.forfeits_from.is_not(None)
            )
            forfeiting = set(session.scalars(forfeits))
        step = 1 if game.format == "round-robin" else game.players
        deal = Plan.of(game, len(field.identities), step, cast(Dealing, run.dealing), "", run.opponents)
        deal_seconds = len(deal) * (run.seconds or 0.0) / run.played
        while unchanged and (left := self._seconds_to_play()) > deal_seconds:
            began = time.monotonic()
            self._ends = began + left
            deals = max(1, int(min(_BATCH_SECONDS, left / 2) / max(deal_seconds, 0.01)))
            plan = replace(deal, games=deals * step, seed=secrets.token_hex(16))
            jobs = [field.job(fixture, forfeiting) for fixture in plan]
            played = self._dispatcher.play_all(Ticket(Urgency.EXTRA_DEALS, self._competition_id), jobs, self.stop)
            tally = Tally(plan, field.identities)
            for _, seats in sorted((each.number, each.seats) for each in played):
                positions, scores, faults, _ = zip(*seats, strict=True)
                tally.add(positions, scores, faults)
            seconds = time.monotonic() - began
            deal_seconds = min(seconds / deals, 2 * deal_seconds + 0.01)  # a batch that gave way to a run says little
            with self._database.write(routine=True) as session:
                table = self._overall_table(session, lock=True)
                add_games(table, tally)
                table.extra_games += len(plan) * plan.players // plan.field
                table.extra_seconds += seconds
        self._give_up()

    def _seconds_to_play(self) -> float:
        with self._database.read() as session:
            table = self._overall_table(session)
            if not (left := _seconds_left(session, table)):
                raise RunStopped  # without giving up, since staff may yet reopen or unfreeze it
            return 0.0 if PooledScores.unpack(table.scores).is_settled() else left


class ExtraDeals:
    """Keeps a dealer going for each competition that has time left for extra deals."""

    def __init__(self, database: Database, dispatcher: Dispatcher) -> None:
        self._database, self._dispatcher = database, dispatcher
        self._dealers: dict[int, _Dealer] = {}
        self.checks = PeriodicTask("extra deals", _CHECK_SECONDS, self._start_and_stop_dealers)

    def start(self) -> None:
        self.checks.start()

    def stop(self) -> None:
        self.checks.stop()
        for dealer in self._dealers.values():
            dealer.stop.set()

    def join(self) -> None:
        for dealer in self._dealers.values():
            dealer.thread.join(timeout=10)

    def _start_and_stop_dealers(self) -> None:
        with self._database.read() as session:
            tables = session.scalars(select(OverallTable)).all()
            wanted = {table.competition_id: table.run_id for table in tables if _seconds_left(session, table)}
        for competition_id, dealer in self._dealers.items():
            if wanted.get(competition_id) != dealer.run_id or dealer.is_overdue():
                dealer.stop.set()
        self._dealers = {key: dealer for key, dealer in self._dealers.items() if dealer.thread.is_alive()}
        for competition_id in wanted.keys() - self._dealers.keys():
            dealer = _Dealer(self._database, self._dispatcher, competition_id, wanted[competition_id])
            self._dealers[competition_id] = dealer
            dealer.thread.start()
