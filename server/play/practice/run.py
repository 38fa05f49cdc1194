"""Playing one practice, a few sets of batches at a time, until its games or its time are used up."""

import math
import secrets
import threading
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar

from agent_sdk.agents.faults import Fault
from agent_sdk.core.seeding import Seed
from agent_sdk.core.text import count, one_line
from agent_sdk.tournament.bench import usual_games
from agent_sdk.tournament.dealing import Fixture
from server.play.pools.dispatch import Dispatcher
from server.play.pools.queue import Ticket, Urgency
from server.play.practice.answer import answer_from, own_margin
from server.play.practice.field import PracticeField
from server.play.practice.retention import KeptGames
from server.play.practice.sampling import OWN, BatchSet, Sample, dealer_for
from server.play.uploads.field import HostedField
from server.sandbox.errors import RunStopped
from server.sandbox.worker.jobs import BATCH_SECONDS, Outcome
from server.store.models import Practice, PracticeGame
from server.wire.practice import Answer

T = TypeVar("T")

_HANGING_GAMES = 2
_USUAL_COMPARISONS = 5
"""By default a practice plays so many times the games of `compare`, if its time lasts."""
_SETS_AT_ONCE = 4


@dataclass
class _Batch:
    """It may take several jobs, each with new children, since a worker can end one after any game."""

    side: HostedField
    games: list[Fixture]
    scores: dict[int, list[float]] = field(default_factory=dict)
    cost_before_giving_way: float = math.inf
    """Of its last game, if it has just had to give way. The next costs no more, so the new forks are free."""

    @property
    def unplayed(self) -> list[Fixture]:
        return self.games[len(self.scores) :]


def _deals_played(dealt: BatchSet, batches: Sequence[_Batch]) -> float:
    return dealt.deals * sum(len(each.scores) for each in batches) / sum(len(each.games) for each in batches)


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
        self._dealer = dealer_for(field.game, field.identities, secrets.token_hex(16))
        self._wanted = practice.games or _USUAL_COMPARISONS * usual_games(field.game)
        """Deals, which are passes in a round robin, and otherwise one game of the candidate's each."""
        self._samples: dict[HostedField, list[Sample]] = {each: [] for each in (field.candidate, field.playing) if each}
        self._deals = 0
        self._kept = KeptGames()
        self._version_scores: dict[int, float] = {}
        self._hanging_classmates: _Hanging[int] = _Hanging()
        self._hanging_own: _Hanging[HostedField] = _Hanging()
        self._in_play = 0
        self._counting = threading.Condition()
        """Guards the counts, since each job ends in a thread of the queue."""
        self._without_fault = False
        self.broken = False
        """Whether the candidate's file failed to load."""
        self.name: str | None = None
        self.note: str | None = None
        self.faults = 0
        self.seconds = self.progress = 0.0
        self.so_far = Answer()

    @property
    def _games(self) -> int:
        return sum(each.games for each in self._samples[self.field.candidate])

    def play(self) -> None:
        try:
            self.note = self._play_deals()
        except RunStopped:
            self.note = f"It was stopped after {count(self._games, 'game')}."
        with self._counting:  # or a slow game would be free to whoever stops before it ends
            self._counting.wait_for(lambda: not self._in_play)
        if self.broken:
            self.note, self.seconds = "The file doesn't run, so this cost none of your practice time.", 0.0
        elif self._deals and self.field.playing in self._hanging_own.found:
            forfeited = f"Version {self.field.version} ran out of time in its first games, and forfeited the rest."
            self.note = " ".join(filter(None, (self.note, forfeited)))

    def _play_deals(self) -> str | None:
        """Returns why it ended early, if that is worth telling."""
        while self._deals < self._wanted:
            if self._deals >= 2 and self._games >= 2 * self.field.game.players and not self._without_fault:
                return "It faulted in every game, so the practice ended early to save your time."
            sets = [self._dealer.deal(size) for size in self._next_sizes()]
            if not sets or not self._play_sets(sets):
                return self._why_cut_short()
        return None

    def _next_sizes(self) -> list[int]:
        """Of the sets to play now. They depend on the time that games take and never on scores, which would bias."""
        left = self._wanted - self._deals
        if not self._without_fault:  # small ones show what a game costs, and whether the candidate works at all
            return [1] * min(2, left)
        affordable = int((self._practice.allowed_seconds - self.seconds) * self._deals / self.seconds)
        size = self._dealer.size_for(self._deals + min(left, affordable))
        # A set that the time cuts short is lost, so some time is left over for a slow one.
        at_once = max(_SETS_AT_ONCE, self._dispatcher.pool.capacity)
        deals = min(left, math.ceil(0.75 * affordable), size * at_once)
        return [min(size, deals - start) for start in range(0, deals, size)]

    def _why_cut_short(self) -> str | None:
        if self.field.candidate in self._hanging_own.found:
            return "It ran out of time in each of its first games, so the practice ended early to save your time."
        allowed = f"Your {self._practice.allowed_seconds:.3g} seconds of practice"
        if not self._deals:
            return f"{allowed} ran out before there was anything to measure. It takes more time, or a quicker agent."
        if self._practice.games:
            return f"{allowed} ran out before all the games that you asked for were played."
        return None

    def _play_sets(self, sets: Sequence[BatchSet]) -> bool:
        """False if it was cut short. Only the sets that were played whole count, and in the order of their dealing."""
        waiting = [(each, self._batches_of(each)) for each in sets]
        batches = [batch for _, own in waiting for batch in own]
        ticket = Ticket(Urgency.PRACTICE, self._practice.competition_id, self._practice.entrant_id)
        forfeiting: dict[Seed, Set[int]] = {}
        while waiting:
            # Classmates forfeit by whole deals, so that both agents meet the same field.
            begun = {game.seed for batch in batches for game in batch.games[: len(batch.scores)]}
            fresh = {game.seed for batch in batches for game in batch.games} - begun
            forfeiting |= dict.fromkeys(fresh, self._hanging_classmates.found | self.field.hanging)
            work = [partial(self._play_batch, batch, forfeiting) for batch in batches if batch.unplayed]
            with closing(self._dispatcher.do_all(ticket, work, self._stop)) as ending:
                for _ in ending:
                    with self._counting:
                        if self.broken or self.field.candidate in self._hanging_own.found:
                            return False
                        while waiting and not any(batch.unplayed for batch in waiting[0][1]):
                            self._add_samples(*waiting.pop(0))
                        begun_deals = sum(_deals_played(*each) for each in waiting)
                    spent = self.seconds / self._practice.allowed_seconds
                    self.progress = min(1.0, max((self._deals + begun_deals) / self._wanted, spent))
                    if waiting and spent > 1:
                        return False
        return True

    def _batches_of(self, dealt: BatchSet) -> list[_Batch]:
        """The candidate and the version play the same deals, so they share no batch, and thus no opponent's child."""
        own = [_Batch(side, games) for games in dealt.own for side in self._samples]
        return own + [_Batch(self.field.candidate, games) for games in dealt.others]

    def _add_samples(self, dealt: BatchSet, batches: Sequence[_Batch]) -> None:
        scores: dict[HostedField, dict[int, list[float]]] = {side: {} for side in self._samples}
        for batch in batches:
            scores[batch.side] |= batch.scores
        for side, samples in self._samples.items():  # the other games are the same for both
            samples += dealt.samples(scores[self.field.candidate] | scores[side])
        self._deals += dealt.deals
        self.so_far = Answer(games_so_far=self._games, margin_so_far=own_margin(*self._both_samples()))

    def _both_samples(self) -> tuple[list[Sample], list[Sample] | None]:
        return self._samples[self.field.candidate], self._samples[self.field.playing] if self.field.playing else None

    def _play_batch(self, batch: _Batch, forfeiting: Mapping[Seed, Set[int]]) -> None:
        """A version that hangs forfeits at once, or it would use up the time for trying its cure."""
        hangs = batch.side is not self.field.candidate and batch.side in self._hanging_own.found
        games = [(game, forfeiting[game.seed] | ({OWN} if hangs else set())) for game in batch.unplayed]
        with self._counting:
            self._in_play += 1
        try:
            outcomes = self._dispatcher.play(batch.side.batch_job(games), self._stop)
            with self._counting:
                costs = [self._count(batch, each, out) for each, (_, out) in zip(outcomes, games, strict=False)]
                self.seconds += min(costs[0], batch.cost_before_giving_way) + sum(costs[1:])
                gave_way = sum(each.cost for each in outcomes) < BATCH_SECONDS
                batch.cost_before_giving_way = costs[-1] if gave_way else math.inf
        finally:
            with self._counting:
                self._in_play -= 1
                self._counting.notify()

    def _count(self, batch: _Batch, outcome: Outcome, forfeiting: Set[int]) -> float:
        """Returns what the game costs the student."""
        played, cost = outcome.played, outcome.cost
        batch.scores[played.number] = [seat.score for seat in played.seats]
        for at, seat in enumerate(played.seats):
            if seat.position == OWN:
                self._count_own(batch.side, outcome, at, forfeited=OWN in forfeiting)
            elif seat.position not in forfeiting:
                self._hanging_classmates.add(seat.position, seat.timed_out)
                if seat.timed_out or at in outcome.replayed_for:  # the student doesn't pay for a classmate that hangs
                    cost -= outcome.seat_costs[at]
        return cost

    def _count_own(self, side: HostedField, outcome: Outcome, at: int, *, forfeited: bool) -> None:
        played, seat = outcome.played, outcome.played.seats[at]
        if not forfeited:
            self._hanging_own.add(side, seat.timed_out)
        if side is self.field.playing:
            self._version_scores[played.number] = seat.score
        if side is self.field.candidate:
            self.name = self.name or one_line(outcome.agent_names.get(at, "")) or None
            # An agent tells its name as soon as its class is found.
            self.broken |= self.name is None and _was_raised(played.feedback.get(at, (None, ""))[0])
            self.faults += seat.faults
            self._without_fault |= not seat.faults
            self._kept.add(played)

    def answer(self) -> Answer:
        if self.broken or not self._deals:
            return Answer(broken=self.broken)
        known = self.field.known if self._dealer.partial else {}
        return answer_from(self.field.identities, *self._both_samples(), known)

    def kept_games(self) -> list[PracticeGame]:
        return list(self._kept.rows(self.field.game, self.name or "candidate", self._version_scores))
