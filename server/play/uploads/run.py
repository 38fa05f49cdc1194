"""Playing a run of uploaded agents, a deal at a time, from wherever it was left."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.agents.faults import Fault
from agent_sdk.tournament.dealing import Fixture
from server.course.baselines import playing_baselines
from server.course.competitions import seat_limits
from server.course.submissions import playing_versions
from server.course.teams import in_play
from server.play.ledger import Ledger
from server.play.pools.dispatch import Dispatcher
from server.sandbox.worker.jobs import Code, Job, pack_game
from server.schedule.rerun import repeated_field
from server.store.models import Place, Run, Submission

_FORFEIT = Fault("forfeit", "not played, because the agent ran out of time in every game of an earlier deal")


def submitted_field(session: Session, run: Run) -> list[Place]:
    if run.rerun_of:
        return repeated_field(session, run.rerun_of)
    versions = playing_versions(session, run.competition_id)
    entrants = session.scalars(in_play(run.competition_id))
    students = [
        Place(entrant_id=entrant.id, submission_id=version.id, key=entrant.key, name=version.name, bot=entrant.bot)
        for entrant in entrants
        if (version := versions.get(entrant.id)) and entrant.id not in run.left_out
    ]
    return students + [
        Place(
            entrant_id=each.entrant.id,
            submission_id=each.version.id,
            key=each.entrant.key,
            name=each.name,
            bot=True,
            baseline=True,
        )
        for each in playing_baselines(session, run.competition_id)
    ]


class UploadRun:
    def __init__(self, ledger: Ledger, dispatcher: Dispatcher) -> None:
        self._ledger = ledger
        self._dispatcher = dispatcher
        self._game = pack_game(ledger.game)
        self._forfeiting: set[int] = set()
        query = select(Place.position, Submission.digest, Submission.main).join(Submission)
        with ledger.database.read() as session:
            rows = session.execute(query.where(Place.run_id == ledger.lease.run_id))
            self._code = {position: Code(digest, main) for position, digest, main in rows}

    def play(self) -> None:
        # A deal is as many games as the field has entrants. Waiting for each to end before the next begins is what
        # makes forfeits the same with any number of workers.
        fixtures = iter(self._ledger.plan)
        hanging: set[int] = set()
        while deal := list(islice(fixtures, len(self._ledger.field))):
            if not self._ledger.has_time_for(deal[0]):
                return
            start, stop = deal[0].number, deal[-1].number + 1
            self._forfeit(hanging, start)
            stored = self._ledger.stored(start, stop)
            self._play_games([fixture for fixture in deal if fixture.number not in stored])
            hanging = self._hanging(start, stop)
            self._ledger.fail_if_most_forfeit(self._forfeiting | hanging, "ran out of time in every game of a deal")

    def _job(self, fixture: Fixture) -> Job:
        names = self._ledger.names(fixture)
        seats = [
            _FORFEIT if position in self._forfeiting else self._code.get(position, name)
            for position, name in zip(fixture.positions, names, strict=True)
        ]
        return Job(self._game, fixture, seats, names, seat_limits(self._ledger.limits))

    def _play_games(self, fixtures: Sequence[Fixture]) -> None:
        # Two in flight for each worker: none idles, and a student's trial never queues behind a whole deal.
        waiters = ThreadPoolExecutor(2 * self._dispatcher.pool.slots)
        try:
            stop = self._ledger.lease.stop
            for done in as_completed(waiters.submit(self._dispatcher.play, self._job(each), stop) for each in fixtures):
                self._ledger.add(done.result().played)
                self._ledger.store_if_due()
        finally:
            waiters.shutdown(wait=False, cancel_futures=True)
        self._ledger.store()

    def _hanging(self, start: int, stop: int) -> set[int]:
        """The positions that timed out in all their games of a deal."""
        seats = [seat for game in self._ledger.stored(start, stop).values() for seat in game]
        in_time = {seat.position for seat in seats if not seat.timed_out}
        return {seat.position for seat in seats} - in_time

    def _forfeit(self, hanging: set[int], start: int) -> None:
        if hanging:
            self._forfeiting |= hanging
            with self._ledger.database.write() as session:
                self._ledger.lease.write(session, status="running")
                for position in hanging:
                    session.get_one(Place, (self._ledger.lease.run_id, position)).forfeits_from = start
