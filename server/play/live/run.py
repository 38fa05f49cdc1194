"""The driver of live seats: it plays a run's tables at once, in one thread."""

import queue
import secrets
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from agent_sdk.agents.faults import Fault, FaultKind
from agent_sdk.agents.player import Move, Player
from agent_sdk.client.wire import Answer
from agent_sdk.referee.table import Table
from agent_sdk.tournament.dealing import Fixture
from server.course.teams import in_play
from server.play.live.lobby import Mailbox
from server.play.recorder import RunRecorder
from server.results.leaderboard import leading_run
from server.schedule.leases import Lease
from server.store.database import Database
from server.store.models import Entrant, Participant, Run
from server.store.played import PlayedGame, Used

TABLES_AT_ONCE = 50
"""For each entrant. More would save round trips, but stretch the deadline of an agent that hangs."""

_SILENT_TURNS = 3
_TICK = 0.1
_FAULTS_SENT = 5


def connected_field(mailboxes: Mapping[int, Mailbox], session: Session, run: Run) -> list[Participant]:
    entrants = session.scalars(in_play(run.competition_id).where(Entrant.id.in_(mailboxes)))
    return [
        Participant(entrant_id=entrant.id, key=entrant.key, name=mailboxes[entrant.id].name, bot=entrant.bot)
        for entrant in entrants
        if entrant.id not in run.left_out
    ]


def skip_if_deserted(database: Database, lease: Lease) -> bool:
    """With nobody connected, a scheduled run of bots alone would only wipe the entrants off the leaderboard."""
    with database.write() as session:
        run = session.get_one(Run, lease.run_id)
        shown = leading_run(session, run.competition_id) if run.slot else None
        entrants = exists().where(Participant.run_id == (shown.id if shown else 0), Participant.entrant_id.is_not(None))
        if not session.scalar(select(entrants)):
            return False
        lease.write(session, status="skipped", note="no agent was connected", started_at=None)
        return True


class _OpenTable:
    def __init__(self, table: Table, fixture: Fixture) -> None:
        self.table = table
        self.fixture = fixture
        self.agent_seeds = fixture.agent_seeds()
        self.bots: dict[int, Player] = {}
        self.replies: dict[int, Any] = {}
        self.turns = 0
        self.greeted: set[int] = set()
        # Random for each seat, so that two entrants can't tell that they share a table.
        self.keys = [secrets.token_hex(6) for _ in fixture.positions]


class LiveRun:
    def __init__(self, recorder: RunRecorder, mailboxes: Mapping[int, Mailbox]) -> None:
        self._recorder = recorder
        self._game = recorder.game
        self._limits = recorder.limits
        self._grace = min(2.0, self._limits.turn_seconds)  # for the network
        self._mailboxes = {p.position: mailboxes[p.entrant_id] for p in recorder.field if p.entrant_id is not None}
        self._answers: queue.SimpleQueue[tuple[_OpenTable, int, Answer | Fault]] = queue.SimpleQueue()
        self._sitting: Counter[int] = Counter()
        self._open = 0
        self._open_turns = 0
        """How many turns have been played at the tables that are open."""
        # More opponents than fit at once are met in waves, and each wave is waited for anew.
        waves = recorder.plan.meets / TABLES_AT_ONCE if recorder.plan.format == "round-robin" else 1
        self._most_waiting = self._limits.waiting_seconds * max(1, waves)
        self._held: dict[int, float] = dict.fromkeys(self._mailboxes, 0.0)
        """Of each agent's time, how much has gone to the recorder."""
        self._absent: dict[int, Fault] = {}
        self._dropped_out: set[int] = set()
        """The positions that have lost a game by a forfeit or a disconnect."""
        self._in_time: set[int] = set()
        """The positions that have got through a game without a time-out."""
        self._with_news: set[Mailbox] = set()

    def play(self) -> None:
        for mailbox in self._mailboxes.values():
            mailbox.reset()
        try:
            self._loop()
        finally:
            for mailbox in self._mailboxes.values():
                mailbox.reset()
        out = self._dropped_out | (self._mailboxes.keys() - self._in_time)
        self._recorder.fail_if_most_forfeit(out, "forfeited, were disconnected or ran out of time in every game")

    def _loop(self) -> None:
        fixtures = iter(self._recorder.plan)
        upcoming = next(fixtures, None)
        checked = time.monotonic()
        while upcoming or self._open:
            self._recorder.lease.check()
            while upcoming and all(self._sitting[position] < TABLES_AT_ONCE for position in upcoming.positions):
                self._recorder.lease.check()
                if not self._recorder.has_time_for(upcoming):
                    upcoming = upcoming if self._open else None  # the open tables may yet show that there is time
                    break
                self._start(upcoming)
                upcoming = next(fixtures, None)
                self._publish()
            self._publish()
            if self._open:
                self._take_answers()
            if time.monotonic() - checked > _TICK:
                self._enforce_limits()
                checked = time.monotonic()
        self._publish()

    def _publish(self) -> None:
        """Tell the agents before storing anything, since their clocks are running and a write may have to wait."""
        while self._with_news:
            self._with_news.pop().wake()
        self._recorder.store_if_due(self._open_turns / self._game.turns if self._game.turns else 0.0)

    def _start(self, fixture: Fixture) -> None:
        opened = _OpenTable(Table(self._game, fixture.seed), fixture)
        for seat, position in enumerate(fixture.positions):
            self._sitting[position] += 1
            if bot := self._recorder.house_bot(position):
                opened.bots[seat] = Player.at(self._game, bot, opened.agent_seeds[seat])
        self._open += 1
        self._proceed(opened)

    def _proceed(self, opened: _OpenTable) -> None:
        """Ask the seats that are to move, and play on for as long as none of them is a remote one."""
        table = opened.table
        while table.to_move:
            replies = opened.replies = {}
            for seat, observation in table.to_move.items():
                position = opened.fixture.positions[seat]
                if seat in opened.bots:
                    replies[seat] = opened.bots[seat].act(observation)
                elif position in self._absent:
                    replies[seat] = Move(None, self._absent[position])
                else:
                    self._ask(opened, seat, self._mailboxes[position])
            if len(replies) < len(table.to_move):
                return
            self._play_turn(opened)
        self._close(opened)

    def _play_turn(self, opened: _OpenTable) -> None:
        opened.table.play(opened.replies)
        opened.turns += 1
        self._open_turns += 1

    def _ask(self, opened: _OpenTable, seat: int, mailbox: Mailbox) -> None:
        table, key = opened.table, opened.keys[seat]
        message = {
            "id": f"{key}.{table.turn}",
            "run": self._recorder.lease.run_id,
            "table": key,
            "number": table.turn,
            "turn_seconds": self._limits.turn_seconds,
            "agent_seed": opened.agent_seeds[seat] if seat not in opened.greeted else None,
            "observation": table.plain(table.to_move[seat]),
        }
        if seat not in opened.greeted:
            message["settings"] = self._game.terms.settings  # staff may have changed them since the agent connected
        opened.greeted.add(seat)
        mailbox.offer(message, self._limits.turn_seconds, self._grace, partial(self._deliver, opened, seat))
        self._with_news.add(mailbox)

    def _deliver(self, opened: _OpenTable, seat: int, answer: Answer | Fault) -> None:
        self._answers.put((opened, seat, answer))

    def _take_answers(self) -> None:
        waiting = []
        with suppress(queue.Empty):
            waiting.append(self._answers.get(timeout=_TICK))
        waiting += [self._answers.get() for _ in range(self._answers.qsize())]
        for opened, seat, answer in waiting:
            if isinstance(answer, Fault):
                opened.replies[seat] = Move(None, answer)
            else:
                opened.replies[seat] = Move(answer.action, answer.fault.to_fault() if answer.fault else None)
            if len(opened.replies) == len(opened.table.to_move):
                self._play_turn(opened)
                self._proceed(opened)

    def _absence(self, mailbox: Mailbox) -> Fault | None:
        limits = self._limits
        if mailbox.waited() > self._most_waiting:
            return Fault("forfeit", f"the run had waited {self._most_waiting:g} seconds in all for this agent")
        if mailbox.left or mailbox.silence() > _SILENT_TURNS * limits.turn_seconds + self._grace:
            return Fault("disconnect", "the agent disconnected during the run")
        return None

    def _enforce_limits(self) -> None:
        late = Fault("timeout", f"no answer came in time; the limit is {self._limits.turn_seconds:g} seconds a turn")
        self._absent = {at: fault for at, mailbox in self._mailboxes.items() if (fault := self._absence(mailbox))}
        for position, mailbox in self._mailboxes.items():
            for turn in mailbox.take_back(everything=position in self._absent):
                turn.deliver(self._absent.get(position, late))

    def _note_attendance(self, position: int, kinds: set[FaultKind]) -> None:
        if kinds & {"forfeit", "disconnect"}:
            self._dropped_out.add(position)
        if "timeout" not in kinds:
            self._in_time.add(position)

    def _close(self, opened: _OpenTable) -> None:
        table, fixture = opened.table, opened.fixture
        record = table.record(self._recorder.names(fixture), opened.agent_seeds)
        usage = {}
        for seat, position in enumerate(fixture.positions):
            self._sitting[position] -= 1
            if mailbox := self._mailboxes.get(position):
                own = [fault for fault in record.faults if fault.seat == seat]
                self._note_attendance(position, {fault.kind for fault in own})
                faults = [asdict(fault) for fault in own[:_FAULTS_SENT]]
                seen = table.plain(table.last_observation(seat)) if seat in table.seated else None
                mailbox.end(
                    {"table": opened.keys[seat], "score": record.scores[seat], "observation": seen, "faults": faults}
                )
                self._with_news.add(mailbox)
                held = mailbox.held  # its games overlap, so each takes what has come since the last
                usage[seat], self._held[position] = Used(held - self._held[position]), held
        self._open -= 1
        self._open_turns -= opened.turns
        self._recorder.add(PlayedGame.of(fixture, record, usage=usage))
