"""Playing one practice, a deal at a time, until its games or its time are used up."""

import secrets
import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from agent_sdk.agents.faults import Fault
from agent_sdk.core.text import count, one_line
from agent_sdk.tournament.change import change_between, verdict_on
from agent_sdk.tournament.dealing import Fixture
from agent_sdk.tournament.ranges import Numbers, ranges_from, spread_of
from agent_sdk.tournament.standings import Identity, Standing, median_of
from server.play.pools.dispatch import Dispatcher
from server.play.pools.queue import Ticket, Urgency
from server.play.practice.field import PracticeField
from server.play.practice.retention import KeptGames
from server.play.practice.sampling import OWN, SampledDeal, practice_plan, sampled_deals
from server.play.uploads.field import HostedField
from server.results.baselines import against
from server.sandbox.errors import RunStopped
from server.sandbox.worker.jobs import Outcome
from server.store.models import Practice, PracticeGame
from server.store.played import PlayedGame
from server.wire.practice import Answer

T = TypeVar("T")

_HANGING_GAMES = 2


def _sharpened(means: Numbers, known: Mapping[int, Standing]) -> Numbers:
    """Space some classmates as the overall table does, which has far more of their games than a sample."""
    if known:
        columns, leads = list(known), np.array([row.lead for row in known.values()])
        means = means.copy()
        means[:, columns] = means[:, columns].mean(axis=1, keepdims=True) + leads - leads.mean()
    return means


def answer_from(
    field: Sequence[Identity], candidate: Numbers, version: Numbers | None, known: Mapping[int, Standing], games: int
) -> Answer:
    """`candidate` and `version` have a row of the field's means for each deal. `known` is by position."""
    candidate = _sharpened(candidate, known)
    means = candidate.mean(axis=0)
    spread = spread_of(candidate - median_of(field, candidate)[:, None], np.ones(len(candidate)))
    table_margins = np.array([known[at].margin if at in known else 0.0 for at in range(len(field))])
    gaps = np.hypot(spread.gaps, np.hypot.outer(table_margins, table_margins))
    rank_low, rank_high = ranges_from(replace(spread, gaps=gaps).beats(means))[OWN]
    answer = Answer(
        games=games,
        mean=means[OWN],
        lead=means[OWN] - median_of(field, means),
        lead_margin=spread.margin(OWN),
        rank_low=rank_low,
        rank_high=rank_high,
        entrants=len(field),
        baselines=[
            against(each.name, means[OWN] - means[at], gaps[OWN, at]) for at, each in enumerate(field) if each.baseline
        ],
    )
    if version is not None:
        counted = [not each.baseline for each in field]
        change = change_between(_sharpened(version, known)[:, counted], candidate[:, counted])
        answer.version_mean = float(version.mean(axis=0)[OWN])
        answer.difference, answer.margin = change.difference, change.margin
        answer.verdict = verdict_on(change.difference, change.margin)
        answer.lead_change, answer.lead_change_margin = change.lead_change, change.lead_change_margin
    return answer


class _Hanging(Generic[T]):
    """Who has timed out in all their games, and in at least `_HANGING_GAMES`."""

    def __init__(self) -> None:
        self._timeouts: Counter[T] = Counter()
        self._in_time: set[T] = set()
        self.found: frozenset[T] = frozenset()

    def add(self, who: T, timed_out: bool) -> None:
        if timed_out:
            self._timeouts[who] += 1
        else:
            self._in_time.add(who)
        self.found = (
            frozenset(each for each, games in self._timeouts.items() if games >= _HANGING_GAMES) - self._in_time
        )


def _was_raised(fault: Fault | None) -> bool:
    """By the agent's code, as against a limit or a process that died, which leave unsaid how far it had come."""
    return fault is not None and (fault.kind == "exception" or (fault.kind == "exit" and bool(fault.traceback)))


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
        self._hanging_classmates: _Hanging[int] = _Hanging()
        self._hanging_own: _Hanging[HostedField] = _Hanging()
        self._in_play = 0
        self._counting = threading.Condition()
        """Guards the counts, since each game ends in a thread of the queue."""
        self._without_fault = False
        self.broken = False
        """Whether the candidate's file failed to load."""
        self.name: str | None = None
        self.note: str | None = None
        self.faults = 0
        self.seconds = self.progress = 0.0

    @property
    def _deals(self) -> int:
        return len(self._means[self.field.candidate])

    def play(self) -> None:
        try:
            self.note = self._play_deals()
        except RunStopped:
            self.note = f"It was stopped after {count(self._deals, 'whole deal')}."
        with self._counting:  # or a slow game would be free to whoever stops before it ends
            self._counting.wait_for(lambda: not self._in_play)
        if self.broken:
            self.note, self.seconds = "The file doesn't run, so this cost none of your practice time.", 0.0
        elif self._deals and self.field.playing in self._hanging_own.found:
            forfeited = f"Version {self.field.version} ran out of time in its first games, and forfeited the rest."
            self.note = " ".join(filter(None, (self.note, forfeited)))

    def _play_deals(self) -> str | None:
        """Returns why it ended early, if that is worth telling."""
        for deal in sampled_deals(self._plan, self.field.identities):
            if self._deals >= 2 and not self._without_fault:
                return "It faulted in every game, so the practice ended early to save your time."
            next_deal = self.seconds / self._deals if self._deals else 0.0
            if self.seconds + next_deal > self._practice.allowed_seconds or not self._play_deal(deal):
                return self._why_cut_short()
        return None

    def _why_cut_short(self) -> str | None:
        if self.field.candidate in self._hanging_own.found:
            return "It ran out of time in each of its first games, so the practice ended early to save your time."
        allowed = f"Your {self._practice.allowed_seconds:.3g} seconds of practice"
        if not self._deals:
            return f"{allowed} ran out before one deal was played. It takes more time, or a quicker agent."
        if self._practice.games:
            return f"{allowed} ran out before all the games that you asked for were played."
        return None

    def _play_game(self, field: HostedField, fixture: Fixture, forfeiting: Set[int]) -> tuple[HostedField, PlayedGame]:
        """A version that hangs forfeits at once, or it would use up the time for trying its cure."""
        if field is not self.field.candidate and field in self._hanging_own.found:
            forfeiting = {*forfeiting, OWN}
        with self._counting:
            self._in_play += 1
        try:
            began = time.monotonic()
            outcome = self._dispatcher.play(field.job(fixture, forfeiting), self._stop)
            with self._counting:
                self._count(field, outcome, time.monotonic() - began, forfeiting)
            return field, outcome.played
        finally:
            with self._counting:
                self._in_play -= 1
                self._counting.notify()

    def _play_deal(self, deal: SampledDeal) -> bool:
        """False if it was cut short. Classmates forfeit by whole deals, so that both agents meet the same field."""
        forfeiting = self._hanging_classmates.found | self.field.hanging
        games: list[tuple[HostedField, Fixture]] = [(field, each) for each in deal.own for field in self._fields]
        games += [(self.field.candidate, each) for each in (*deal.whole, *deal.sample)]
        work = [partial(self._play_game, field, fixture, forfeiting) for field, fixture in games]
        ticket = Ticket(Urgency.PRACTICE, self._practice.competition_id, self._practice.entrant_id)
        scores: dict[HostedField, dict[int, list[float]]] = {field: {} for field in self._fields}
        with closing(self._dispatcher.do_all(ticket, work, self._stop)) as ending:
            for done, (field, played) in enumerate(ending, 1):
                scores[field][played.number] = [seat.score for seat in played.seats]
                share = (self._deals + done / len(work)) * (self._plan.block or 1) / len(self._plan)
                self.progress = min(1.0, max(share, self.seconds / self._practice.allowed_seconds))
                out_of_time = self.seconds > self._practice.allowed_seconds and done < len(work)
                if out_of_time or self.broken or self.field.candidate in self._hanging_own.found:
                    return False
        for field, means in self._means.items():  # the games without the student are the same for both
            means.append(deal.means(scores[self.field.candidate] | scores[field]))
        self._games += len(deal.own)
        self._sampled |= deal.weight > 1
        return True

    def _count(self, field: HostedField, outcome: Outcome, seconds: float, forfeiting: Set[int]) -> None:
        played = outcome.played
        for at, seat in enumerate(played.seats):
            if seat.position == OWN:
                self._count_own(field, outcome, at, forfeited=OWN in forfeiting)
            elif seat.position not in forfeiting:
                self._hanging_classmates.add(seat.position, seat.timed_out)
                if seat.timed_out:  # the student doesn't pay for a classmate that hangs
                    seconds -= played.usage[at].seconds
        self.seconds += max(0.0, seconds)

    def _count_own(self, field: HostedField, outcome: Outcome, at: int, *, forfeited: bool) -> None:
        played, seat = outcome.played, outcome.played.seats[at]
        if not forfeited:
            self._hanging_own.add(field, seat.timed_out)
        if field is self.field.playing:
            self._version_scores[played.number] = seat.score
        if field is self.field.candidate:
            self.name = self.name or one_line(outcome.agent_names.get(at, "")) or None
            # An agent tells its name as soon as its class is found.
            self.broken |= self.name is None and _was_raised(played.feedback.get(at, (None, ""))[0])
            self.faults += seat.faults
            self._without_fault |= not seat.faults
            self._kept.add(played)

    def answer(self) -> Answer:
        if self.broken or not self._deals:
            return Answer(broken=self.broken)
        field = self.field
        version = np.array(self._means[field.playing]) if field.playing else None
        known = field.known if self._sampled else {}
        return answer_from(field.identities, np.array(self._means[field.candidate]), version, known, self._games)

    def kept_games(self) -> list[PracticeGame]:
        return list(self._kept.rows(self.field.game, self.name or "candidate", self._version_scores))
