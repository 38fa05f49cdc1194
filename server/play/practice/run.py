"""Playing one practice, a deal at a time, until its games or its time are used up."""

import secrets
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from agent_sdk.core.text import count, one_line
from agent_sdk.tournament.dealing import Fixture
from agent_sdk.tournament.ranges import Numbers
from server.play.pools.dispatch import Dispatcher
from server.play.pools.queue import Ticket, Urgency
from server.play.practice.answer import answer_from
from server.play.practice.field import PracticeField
from server.play.practice.keeping import KeptGames, own_seat
from server.play.practice.sampling import OWN, SampledDeal, practice_plan, sampled_deals
from server.play.uploads.field import HostedField
from server.sandbox.errors import RunStopped
from server.sandbox.worker.jobs import GameJob, Outcome
from server.store.models import Practice, PracticeGame
from server.wire.practice import Answer

_HANGING_GAMES = 2
"""A classmate that has timed out in all its games, and at least so many, forfeits the later deals, as in a run."""


class _Ended(NamedTuple):
    field: HostedField
    outcome: Outcome
    seconds: float


class PracticeRun:
    def __init__(self, practice: Practice, field: PracticeField, dispatcher: Dispatcher, stop: threading.Event) -> None:
        self._practice, self.field, self._dispatcher, self._stop = practice, field, dispatcher, stop
        self._plan = practice_plan(field.game, len(field.identities), practice.games, secrets.token_hex(16))
        self._fields = list(dict.fromkeys(filter(None, (field.candidate, field.playing))))
        self._means: dict[HostedField, list[Numbers]] = {each: [] for each in self._fields}
        self._games = 0
        self._sampled = False
        self._kept = KeptGames()
        self._version_scores: dict[int, float] = {}
        self._timeouts: Counter[int] = Counter()
        self._in_time: set[int] = set()
        self._without_fault = False
        self.name: str | None = None
        self.note: str | None = None
        self.faults = 0
        self.seconds = self.progress = 0.0

    @property
    def _deals(self) -> int:
        return len(self._means[self.field.candidate])

    def play(self) -> None:
        with suppress(RunStopped):
            for deal in sampled_deals(self._plan, self.field.identities):
                if self._deals >= 2 and not self._without_fault:
                    self.note = "It faulted in every game, so the practice ended early to save your time."
                    return
                next_deal = self.seconds / self._deals if self._deals else 0.0
                if self.seconds + next_deal > self._practice.allowed_seconds or not self._play_deal(deal):
                    self._note_lack_of_time()
                    return
            return
        self.note = f"It was stopped after {count(self._deals, 'whole deal')}."

    def _note_lack_of_time(self) -> None:
        allowed = f"Your {self._practice.allowed_seconds:.3g} seconds of practice"
        if not self._deals:
            self.note = f"{allowed} ran out before one deal was played. It takes more time, or a quicker agent."
        elif self._practice.games:
            self.note = f"{allowed} ran out before all the games that you asked for were played."

    def _timed(self, field: HostedField, job: GameJob) -> _Ended:
        began = time.monotonic()
        outcome = self._dispatcher.play(job, self._stop)
        return _Ended(field, outcome, time.monotonic() - began)

    def _play_deal(self, deal: SampledDeal) -> bool:
        """False if the time ran out first."""
        hanging = {at for at, games in self._timeouts.items() if games >= _HANGING_GAMES} - self._in_time
        forfeiting = (hanging | self.field.hanging) - {OWN}
        games: list[tuple[HostedField, Fixture]] = [(field, each) for each in deal.own for field in self._fields]
        games += [(self.field.candidate, each) for each in (*deal.whole, *deal.sample)]
        work = [partial(self._timed, field, field.job(fixture, forfeiting)) for field, fixture in games]
        ticket = Ticket(Urgency.PRACTICE, self._practice.competition_id, self._practice.entrant_id)
        scores: dict[HostedField, dict[int, list[float]]] = {field: {} for field in self._fields}
        with closing(self._dispatcher.do_all(ticket, work, self._stop)) as ending:
            for done, ended in enumerate(ending, 1):
                played = ended.outcome.played
                scores[ended.field][played.number] = [seat.score for seat in played.seats]
                self._count(ended)
                share = (self._deals + done / len(work)) * (self._plan.block or 1) / len(self._plan)
                self.progress = min(1.0, max(share, self.seconds / self._practice.allowed_seconds))
                if self.seconds > self._practice.allowed_seconds and done < len(work):
                    return False
        for field, means in self._means.items():  # the games without the student are the same for both
            means.append(deal.means(scores[self.field.candidate] | scores[field]))
        self._games += len(deal.own)
        self._sampled |= deal.weight > 1
        return True

    def _count(self, ended: _Ended) -> None:
        played, seconds = ended.outcome.played, ended.seconds
        for at, seat in enumerate(played.seats):
            if not seat.timed_out:
                self._in_time.add(seat.position)
            elif seat.position != OWN:  # the student doesn't pay for a classmate that hangs
                self._timeouts[seat.position] += 1
                seconds -= played.usage[at].seconds
        self.seconds += max(0.0, seconds)
        if any(seat.position == OWN for seat in played.seats):
            at = own_seat(played)
            if ended.field is self.field.playing:
                self._version_scores[played.number] = played.seats[at].score
            if ended.field is self.field.candidate:
                self.name = self.name or one_line(ended.outcome.agent_names.get(at, "")) or None
                self.faults += played.seats[at].faults
                self._without_fault |= not played.seats[at].faults
                self._kept.add(played)

    def answer(self) -> Answer:
        if not self._deals:
            return Answer()
        field = self.field
        version = np.array(self._means[field.playing]) if field.playing else None
        known = field.known if self._sampled else {}
        return answer_from(field.identities, np.array(self._means[field.candidate]), version, known, self._games)

    def kept_games(self) -> list[PracticeGame]:
        return list(self._kept.rows(self.field.game, self.name or "candidate", self._version_scores))
