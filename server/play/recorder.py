"""Writing a run down: its field, its games as they end, and its standings."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from dataclasses import asdict
from typing import Any, cast

from sqlalchemy import select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from agent_sdk.agents.samples import house_bots, sample_for
from agent_sdk.core.agent import Agent
from agent_sdk.core.game import Game
from agent_sdk.core.seeding import derive
from agent_sdk.tournament.dealing import Dealing, Fixture, Plan
from agent_sdk.tournament.standings import Identity, Tally
from server.course.auth.tokens import CALENDAR
from server.course.calendar.finals import active_finals, freezes
from server.course.competitions import game_of, get_competition
from server.course.errors import Refusal
from server.course.teams import members
from server.grades.releases import release_if_automatic
from server.play.retention import feedback_kept, store_packed, store_whole
from server.play.retries import retrying
from server.results.overall import pool_run
from server.sandbox.errors import PlatformError
from server.schedule.budget import Budget, Stopwatch
from server.schedule.control import move_mark
from server.schedule.leases import Lease
from server.schedule.rerun import is_outdated, lags_behind
from server.store.database import Database
from server.store.models import Participant, Run, now
from server.store.played import PlayedGame, SeatScore
from server.store.queries import frozen_run, participants_of
from server.store.scores import stored_seats, whole_games
from server.wire.competitions import Limits
from server.wire.runs import Usage

_BATCH_SECONDS = 0.25
_PROGRESS_SECONDS = 1.0
_FEW_FORFEITS = 2
"""So many may well be the students' own doing, however small the class, and must not stop its runs."""
_COLUMNS = ("rank", "mean", "lead", "margin", "games", "faults", "too_close", "rank_low", "rank_high")


def _grade_by(session: Session, final: Run) -> None:
    competition = final.competition
    competition.final_unfinished = bool(active_finals(session, competition))
    move_mark(session, final, "graded")
    if frozen_run(session, competition.id) or freezes(session, final):
        move_mark(session, final, "frozen")
    release_if_automatic(session, competition, CALENDAR)


def publish(session: Session, run_id: int, game: Game, tally: Tally) -> None:
    """Call it in the transaction that marks the run as finished. Pruning keeps everything that it writes."""
    run, rows = session.get_one(Run, run_id, populate_existing=True), {row.id: asdict(row) for row in tally.standings()}
    participants = session.scalars(
        select(Participant).where(Participant.run_id == run_id).order_by(Participant.position)
    ).all()
    leads, games = tally.leads_by_deal()
    run.deal_games = games.tolist()
    for participant in participants:
        for column in _COLUMNS:
            setattr(participant, column, rows[participant.key][column])
        participant.deal_leads = leads[:, participant.position].astype("<f8").tobytes()
    if run.competition.entry == "upload" and not (run.aside or run.unranked):
        pool_run(session, run, game, tally)
    if run.final and not run.unranked:
        _grade_by(session, run)


class RunRecorder:
    """Stores one run, while this server has its lease. It fixes the field, unless an earlier server already did."""

    def __init__(self, database: Database, lease: Lease, gather: Callable[[Session, Run], list[Participant]]) -> None:
        self.database = database
        self.lease = lease
        with database.read() as session:
            run = session.get_one(Run, lease.run_id)
            self.game = game_of(run.terms, run.competition.definition)
            if self.game.rules_version != run.rules_version:
                raise PlatformError("an upgrade changed the game's rules after the run was queued")
            self.limits = Limits.model_validate(run.limits)
            self._competition = run.competition.name
        with database.write() as session:
            get_competition(session, self._competition, lock=True)  # so that nobody moves while the field is gathered
            run = session.get_one(Run, lease.run_id)
            self.field = participants_of(session, run.id)
            if not self.field:
                self.field = self._fill(session, run, gather(session, run))
                if (
                    run.final
                    and not run.competition.draft
                    and not any(participant.logins for participant in self.field)
                ):
                    raise Refusal("no student was in the field when the final began, so it would give blank grades")
                run.aside = is_outdated(session, run) or lags_behind(session, run, self.field)
                session.add_all(self.field)
            plan = Plan.of(
                self.game, len(self.field), run.games or 1, cast(Dealing, run.dealing), run.seed, run.opponents
            )
            self._budget = Budget(plan, run.minutes) if run.minutes else None
            self.plan = self._budget.longest() if self._budget else plan
            """Of a run by the clock, only as much is played as `has_time_for` allows."""
            self._stopwatch = Stopwatch(run.seconds or 0.0)
            self._begun = self._ended = self._stored = run.played
            self._underway = 0.0
            self._usage = {int(position): Usage(**own) for position, own in (run.usage or {}).items()}
            self._kept = feedback_kept(session, run.id)
            lease.write(session, **self._progress(run.played))
        self._first_packed = whole_games(len(self.field), self.game.players) if self._budget else len(plan)
        self._unpacked: defaultdict[int, list[PlayedGame]] = defaultdict(list)
        """Games that wait for the rest of their deal. If the server dies, they are played again."""
        self._spares = house_bots(self.game, self.game.players - 1)
        self._batch: list[PlayedGame] = []
        self._stored_at = self._usage_stored_at = time.monotonic()

    def _fill(self, session: Session, run: Run, entrants: list[Participant]) -> list[Participant]:
        seen: Counter[str] = Counter()
        field = list(entrants)
        for bot in house_bots(self.game, self.game.players - len(entrants)):
            seen[bot.name] += 1
            field.append(Participant(key=derive("bot", bot.name, seen[bot.name])[:12], name=bot.name, bot=True))
        peopled = members(session, run.competition_id)
        for position, participant in enumerate(field):
            participant.run_id, participant.position = run.id, position
            if participant.logins is None:  # a rerun brings its own
                participant.logins = [person.login for person in peopled.get(participant.entrant_id or 0, ())]
        return field

    def house_bot(self, position: int) -> type[Agent] | None:
        """The bot at a position, ranked or spare; None where an entrant is."""
        if position >= len(self.field):
            return self._spares[position - len(self.field)]
        participant = self.field[position]
        return sample_for(participant.name, self.game.terms) if participant.entrant_id is None else None

    def names(self, fixture: Fixture) -> list[str]:
        size = len(self.field)
        return [self.field[at].name if at < size else self._spares[at - size].name for at in fixture.positions]

    def has_time_for(self, fixture: Fixture) -> bool:
        """Whether to start the plan's next game. Games in play may yet free enough time, so ask again when they end."""
        budget = self._budget
        if budget and fixture.number >= self._begun and fixture.number % budget.deal == 0:
            if fixture.number // budget.deal >= budget.deals(self._ended, self._stopwatch.seconds):
                return False
            self._begun = fixture.number + budget.deal
        return True

    def _progress(self, played: int) -> dict[str, Any]:
        progress: dict[str, Any] = {"played": played, "total": len(self.plan), "seconds": self._stopwatch.seconds}
        if budget := self._budget:
            deals = max(budget.deals(self._ended, self._stopwatch.seconds), math.ceil(self._begun / budget.deal))
            progress["total"] = deals * budget.deal
        return progress | {"progress": min(1.0, (played + self._underway) / max(1, progress["total"]))}

    def add(self, played: PlayedGame) -> None:
        self._ended += 1
        self._batch.append(played)
        for seat, used in played.usage.items():
            own = self._usage.setdefault(played.seats[seat].position, Usage())
            own.games, own.seconds = own.games + 1, own.seconds + used.seconds
            if used.cpu_seconds:
                own.most_seconds = max(own.most_seconds or 0, used.seconds)
                own.most_cpu_seconds = max(own.most_cpu_seconds or 0, used.cpu_seconds)
                own.most_memory_mb = max(own.most_memory_mb or 0, used.memory_mb)

    def _usage_column(self) -> dict[str, Any]:
        self._usage_stored_at = time.monotonic()
        return {"usage": {str(position): own.model_dump() for position, own in self._usage.items()}}

    def store_if_due(self, underway: float = 0.0) -> None:
        """Store the games and progress when due. `underway` is the unfinished games' turns, counted in games."""
        waited = time.monotonic() - self._stored_at
        if self._batch and waited > _BATCH_SECONDS:
            self._underway = underway
            self.store()
        elif underway != self._underway and waited > _PROGRESS_SECONDS:
            self._underway, self._stored_at = underway, time.monotonic()
            with suppress(OperationalError):
                self._write([], [])

    def store(self) -> None:
        batch, self._batch = self._batch, []
        whole, size = [played for played in batch if played.number < self._first_packed], len(self.field)
        for played in batch:
            if played.number >= self._first_packed:
                self._unpacked[played.number // size].append(played)
        complete = sorted(deal for deal, games in self._unpacked.items() if len(games) == size)
        deals = [sorted(self._unpacked.pop(deal), key=lambda played: played.number) for deal in complete]
        if batch:  # a live game can't be played again, so a hiccup of the database must not lose it
            retrying(OperationalError, self.lease.stop, pause=0.5)(self._write, whole, deals)
        self._stored_at = time.monotonic()

    def _write(self, whole: list[PlayedGame], deals: list[list[PlayedGame]]) -> None:
        kept, stored = self._kept.copy(), self._stored + len(whole) + sum(map(len, deals))
        usage = self._usage_column() if time.monotonic() - self._usage_stored_at > _PROGRESS_SECONDS else {}
        with self.database.write(routine=True) as session:
            self.lease.write(session, progressed_at=now(), **self._progress(stored), **usage)
            store_whole(session, self.lease.run_id, whole, kept)
            if deals:
                store_packed(session, self.lease.run_id, deals, kept, self._first_packed)
        self._kept, self._stored = kept, stored

    def stored(self, start: int, stop: int) -> dict[int, Sequence[SeatScore]]:
        """The seats of the stored games with numbers in a range, in order."""
        with self.database.read() as session:
            return dict(stored_seats(session, self.lease.run_id, start, stop))

    def fail_if_most_forfeit(self, positions: Set[int], how: str) -> None:
        """Fail the run if most entrants forfeit. That is unlikely to be their own fault, so it must not grade them."""
        entrants = {
            participant.position
            for participant in self.field
            if participant.entrant_id is not None and not participant.baseline
        }
        forfeits = len(entrants & positions)
        if forfeits > max(_FEW_FORFEITS, len(entrants) / 2):
            self.store()
            raise PlatformError(
                f"{forfeits} of {len(entrants)} entrants {how}. That points to the platform, so the run counts for "
                "nothing. Check the server's load and the competition's limits, and play it again"
            )

    def finish(self) -> None:
        """Rank the stored games, and publish the standings in one transaction."""
        self.store()
        if self._budget:
            self.plan = self._budget.plan_of(self._stored // self._budget.deal)
        tally = Tally(
            self.plan,
            [
                Identity(participant.key, participant.name, participant.bot, participant.baseline)
                for participant in self.field
            ],
        )
        for start in range(0, len(self.plan), 1000):
            for seats in self.stored(start, start + 1000).values():
                positions, scores, faults, _ = zip(*seats, strict=True)
                tally.add(positions, scores, faults)
        with self.database.write() as session:
            get_competition(session, self._competition, lock=True)  # before the run's row, as staff steps do
            size = {"games": self.plan.games, "total": len(self.plan), "progress": 1.0} | self._usage_column()
            self.lease.write(session, status="finished", ended_at=now(), lease=None, lease_until=None, **size)
            publish(session, self.lease.run_id, self.game, tally)
