"""Writing a run down: its field, its games as they end, and its standings."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import cast

from sqlalchemy import select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from agent_sdk.agents.samples import house_bots, sample_for
from agent_sdk.core.agent import Agent
from agent_sdk.core.seeding import derive
from agent_sdk.tournament.dealing import Dealing, Fixture, Plan
from agent_sdk.tournament.standings import Identity, Tally
from server.course.competitions import game_of
from server.play.publishing import publish
from server.sandbox.errors import RETRIES, PlatformError
from server.schedule.leases import Lease
from server.store.database import Database
from server.store.models import Feedback, Person, Place, Run, StoredGame, now
from server.store.played import Played, Seat
from server.wire.competitions import Limits

FEEDBACK_GAMES = 5
"""For each entrant and run, this many games with a fault are kept as feedback, and as many with output alone."""

_BATCH_SECONDS = 0.25


class Ledger:
    """One server's hold on one run. Opening it fixes the field, unless an earlier holder did."""

    def __init__(self, database: Database, lease: Lease, gather: Callable[[Session, Run], list[Place]]) -> None:
        self.database = database
        self.lease = lease
        with database.read() as session:
            run = session.get_one(Run, lease.run_id)
            self.game = game_of(run.terms, run.competition.definition)
            if self.game.rules_version != run.rules_version:
                raise PlatformError("an upgrade changed the game's rules after the run was queued")
            self.limits = Limits.model_validate(run.limits)
        with database.write() as session:
            run = session.get_one(Run, lease.run_id)
            self.field = list(session.scalars(select(Place).where(Place.run_id == run.id).order_by(Place.position)))
            if not self.field:
                self.field = self._fill(session, run, gather(session, run))
                session.add_all(self.field)
            self.plan = Plan.of(self.game, len(self.field), run.games, cast(Dealing, run.dealing), run.seed)
            lease.write(session, total=len(self.plan))
            kept = session.execute(
                select(Feedback.position, Feedback.fault.is_not(None)).where(Feedback.run_id == run.id)
            )
            self._kept = Counter((position, bool(faulted)) for position, faulted in kept)
        self._spares = house_bots(self.game, self.game.players - 1)
        self._batch: list[Played] = []
        self._stored_at = time.monotonic()

    def _fill(self, session: Session, run: Run, entrants: list[Place]) -> list[Place]:
        seen: Counter[str] = Counter()
        field = list(entrants)
        for bot in house_bots(self.game, self.game.players - len(entrants)):
            seen[bot.name] += 1
            field.append(Place(key=derive("bot", bot.name, seen[bot.name])[:12], name=bot.name, bot=True))
        members = defaultdict(list)
        for person in session.scalars(select(Person).where(Person.entrant_id.is_not(None)).order_by(Person.id)):
            members[person.entrant_id].append(person.login)
        for position, place in enumerate(field):
            place.run_id, place.position, place.logins = run.id, position, members[place.entrant_id]
        return field

    def house_bot(self, position: int) -> type[Agent] | None:
        """The bot at a position, ranked or spare; None where an entrant is."""
        if position >= len(self.field):
            return self._spares[position - len(self.field)]
        place = self.field[position]
        return sample_for(place.name, self.game.terms) if place.entrant_id is None else None

    def names(self, fixture: Fixture) -> list[str]:
        size = len(self.field)
        return [self.field[at].name if at < size else self._spares[at - size].name for at in fixture.positions]

    def add(self, played: Played) -> None:
        self._batch.append(played)

    def store_if_due(self) -> None:
        if time.monotonic() - self._stored_at > _BATCH_SECONDS:
            self.store()

    def store(self) -> None:
        batch, self._batch = self._batch, []
        for tries_left in reversed(range(1 + RETRIES) if batch else ()):
            kept = self._kept.copy()
            try:
                self._write(batch)
                break
            except OperationalError:  # a live game can't be played again, so a hiccup must not lose it
                if not tries_left or self.lease.stop.wait(0.5):
                    raise
                self._kept = kept
        self._stored_at = time.monotonic()

    def _write(self, batch: list[Played]) -> None:
        run_id = self.lease.run_id
        rows = [StoredGame(run_id=run_id, number=p.number, seats=p.seats, record=p.record) for p in batch]
        with self.database.write(routine=True) as session:
            self.lease.write(session, played=Run.played + len(batch), progressed_at=now())
            session.add_all(rows)
            session.flush()
            for row, played in zip(rows, batch, strict=True):
                session.add_all(self._feedback(row, played))

    def _feedback(self, row: StoredGame, played: Played) -> list[Feedback]:
        kept = []
        for seat, (fault, output) in played.feedback.items():
            position = played.seats[seat].position
            self._kept[position, fault is not None] += 1
            if self._kept[position, fault is not None] <= FEEDBACK_GAMES:
                place = {"game_id": row.id, "seat": seat, "run_id": row.run_id, "position": position}
                kept.append(Feedback(**place, fault=fault and asdict(fault), output=output))
        return kept

    def stored(self, start: int, stop: int) -> dict[int, Sequence[Seat]]:
        """The seats of the stored games with numbers in a range, in order."""
        query = select(StoredGame.number, StoredGame.seats).where(
            StoredGame.run_id == self.lease.run_id, StoredGame.number >= start, StoredGame.number < stop
        )
        with self.database.read() as session:
            rows = session.execute(query.order_by(StoredGame.number))
            return {number: [Seat(*seat) for seat in seats] for number, seats in rows}

    def finish(self) -> None:
        """Rank the stored games, and publish the standings in one transaction."""
        self.store()
        tally = Tally(self.plan, [Identity(place.key, place.name, place.bot) for place in self.field])
        for start in range(0, len(self.plan), 1000):
            for seats in self.stored(start, start + 1000).values():
                positions, scores, faults, _ = zip(*seats, strict=True)
                tally.add(positions, scores, faults)
        with self.database.write() as session:
            self.lease.write(session, status="finished", ended_at=now(), lease=None, lease_until=None)
            publish(session, self.lease.run_id, tally)
