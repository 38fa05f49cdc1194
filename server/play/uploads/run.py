"""Playing a run of uploaded agents, a deal at a time, from wherever it was left."""

from collections.abc import Sequence
from contextlib import closing
from itertools import islice

from agent_sdk.tournament.dealing import Fixture
from server.play.pools.dispatch import Dispatcher
from server.play.pools.queue import Ticket, Urgency
from server.play.recorder import RunRecorder
from server.play.uploads.field import HostedField
from server.store.models import Participant, Run


class UploadRun:
    def __init__(self, recorder: RunRecorder, dispatcher: Dispatcher) -> None:
        self._recorder = recorder
        self._dispatcher = dispatcher
        self._forfeiting: set[int] = set()
        with recorder.database.read() as session:
            run = session.get_one(Run, recorder.lease.run_id)
            self._field = HostedField.of_run(session, run, recorder.game)
            self._ticket = Ticket(Urgency.FINAL if run.final else Urgency.RUN, run.competition_id)

    def play(self) -> None:
        with self._dispatcher.queue.reserving(len(self._recorder.field)):
            self._play_deals()

    def _play_deals(self) -> None:
        # A deal is as many games as the field has entrants. Waiting for each to end before the next begins is what
        # makes forfeits the same with any number of workers.
        fixtures = iter(self._recorder.plan)
        hanging: set[int] = set()
        while deal := list(islice(fixtures, len(self._recorder.field))):
            if not self._recorder.has_time_for(deal[0]):
                return
            start, stop = deal[0].number, deal[-1].number + 1
            self._forfeit(hanging, start)
            stored = self._recorder.stored(start, stop)
            self._play_games([fixture for fixture in deal if fixture.number not in stored])
            hanging = self._hanging(start, stop)
            self._recorder.fail_if_most_forfeit(self._forfeiting | hanging, "ran out of time in every game of a deal")

    def _play_games(self, fixtures: Sequence[Fixture]) -> None:
        jobs = [self._field.job(fixture, self._forfeiting) for fixture in fixtures]
        with closing(self._dispatcher.play_all(self._ticket, jobs, self._recorder.lease.stop)) as games:
            for played in games:
                self._recorder.add(played)
                self._recorder.store_if_due()
        self._recorder.store()

    def _hanging(self, start: int, stop: int) -> set[int]:
        """The positions that timed out in all their games of a deal."""
        seats = [seat for game in self._recorder.stored(start, stop).values() for seat in game]
        in_time = {seat.position for seat in seats if not seat.timed_out}
        return {seat.position for seat in seats} - in_time

    def _forfeit(self, hanging: set[int], start: int) -> None:
        if hanging:
            self._forfeiting |= hanging
            with self._recorder.database.write() as session:
                self._recorder.lease.write(session, status="running")
                for position in hanging:
                    session.get_one(Participant, (self._recorder.lease.run_id, position)).forfeits_from = start
