"""Putting runs in the queue: by the schedule, or because staff ask."""

import secrets
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import Session

from server.course.calendar.deadlines import windows_of
from server.course.calendar.finals import begin_final
from server.course.calendar.slots import slots_after
from server.course.competitions import game_problem, get_competition, kind_or_default, require_game
from server.course.errors import Refusal
from server.course.teams import in_play
from server.results.usage import still_going
from server.schedule.disk_space import LOW_DISK, lack_of_room
from server.schedule.sizing import size_of
from server.store.database import Database
from server.store.models import ACTIVE, Choice, Competition, Entrant, Run, Submission, now
from server.store.queries import frozen_run
from server.wire.competitions import MAX_WAITING_SECONDS
from server.wire.runs import RunRequest, RunStatus
from server.wire.windows import Window

_TRIALS = timedelta(minutes=5)
_STORING = timedelta(seconds=10)
"""An upload that arrived just in time may take this long to be unpacked and stored."""


def _add_run(
    session: Session, competition: Competition, status: RunStatus, request: RunRequest | None = None, **fields: Any
) -> Run:
    request = request or RunRequest()
    size, waiting = size_of(competition, request), competition.limits["waiting_seconds"]
    if size.minutes:  # a run by the clock may wait for its slowest live entrant from start to end
        waiting += 60 * size.minutes
    else:  # the time that a live entrant may keep a run waiting grows with the number of games
        waiting *= max(1, size.games / competition.games)
    usual = {
        "seed": secrets.token_hex(16),
        "final": request.final,
        "unranked": request.unranked,
        "terms": competition.terms,
        "rules_version": kind_or_default(competition.terms["kind"]).rules_version,
        "dealing": competition.dealing,
        "limits": competition.limits | {"waiting_seconds": min(waiting, MAX_WAITING_SECONDS)},
    }
    run = Run(competition=competition, status=status, **usual | size._asdict() | fields)
    session.add(run)
    return run


def run_with_status(session: Session, competition_id: int, *statuses: RunStatus) -> Run | None:
    query = select(Run).where(Run.competition_id == competition_id, Run.status.in_(statuses))
    return session.scalar(query.order_by(Run.id).limit(1))


def ranked_run_going(session: Session, competition_id: int) -> Run | None:
    query = select(Run).where(Run.competition_id == competition_id, Run.status.in_(ACTIVE), ~Run.unranked)
    return session.scalar(query.order_by(Run.id).limit(1))


def trials_awaited(competition_id: int) -> ColumnElement[bool]:
    """The uploads whose verdicts could still change a run's field."""
    could_play = Submission.entrant_id.in_(in_play(competition_id).with_only_columns(Entrant.id).order_by(None))
    baseline = Submission.entrant_id.in_(select(Entrant.id).where(Entrant.baseline, ~Entrant.removed))
    return (Submission.competition_id == competition_id) & (Submission.verdict == "pending") & (could_play | baseline)


def uploads_are_unsettled(session: Session, competition: Competition) -> bool:
    """Whether one that is to be graded is on trial, or came just in time and may not be stored yet."""
    if competition.entry != "upload":
        return False
    windows = windows_of(session, competition)
    ends = filter(None, (each.closes for each in (Window.of(competition), *windows.values())))
    # Uploads that aren't graded may never stop coming, so a final doesn't wait for them.
    pending = select(Submission.entrant_id, Choice.at, Choice.for_grade).join(Choice)
    pending = pending.where(trials_awaited(competition.id))
    on_trial = any(for_grade or windows[key].is_open(at) for key, at, for_grade in session.execute(pending))
    return any(end <= now() < end + _STORING for end in ends) or on_trial


def awaits_uploads(session: Session, run: Run) -> bool:
    """Whether a queued run should wait for uploads. Grades hang on a final, so it waits however long they take."""
    if run.rerun_of or run.competition.entry != "upload":
        return False
    if run.final:
        return uploads_are_unsettled(session, run.competition)
    earlier = exists().where(trials_awaited(run.competition_id), Submission.submitted_at <= run.created_at)
    return now() - run.created_at < _TRIALS and bool(session.scalar(select(earlier)))


def require_can_queue(session: Session, competition: Competition) -> None:
    require_game(competition.terms)
    if waiting := run_with_status(session, competition.id, "queued"):
        raise Refusal(f"run {waiting.id} of {competition.name} is already waiting to start")


def queue_run(session: Session, competition: Competition, request: RunRequest, **fields: Any) -> Run:
    """It starts at once, or after the run that is going on. The caller holds the competition's lock."""
    if request.final and not request.unranked:
        begin_final(session, competition)
    return _add_run(session, competition, "queued", request, **fields)


def _fill_slots(session: Session, competition: Competition, moment: datetime, *, disk_is_low: bool) -> None:
    if competition.schedule is None or competition.next_slot is None or competition.next_slot > moment:
        return  # another server was first
    due = [competition.next_slot]
    competition.next_slot = None
    for slot in slots_after(competition.schedule, competition.timezone, due[0]):
        if slot > moment:
            competition.next_slot = slot
            break
        due.append(slot)
    # After the system's clock is set back, a slot can be planned again. A second row would fail at every tick.
    filled = set(session.scalars(select(Run.slot).where(Run.competition_id == competition.id, Run.slot >= due[0])))
    due = [slot for slot in due if slot not in filled]
    if not due:
        return
    going = ranked_run_going(session, competition.id)  # a slot waits for an unranked one
    for slot in due[:-1]:
        _add_run(session, competition, "missed", slot=slot, note="the server was down")
    if going:
        _add_run(session, competition, "skipped", slot=due[-1], note=still_going(going))
    elif problem := game_problem(competition.terms):
        _add_run(session, competition, "skipped", slot=due[-1], note=problem)
    elif frozen_run(session, competition.id):
        _add_run(session, competition, "skipped", slot=due[-1], note="the leaderboard is frozen")
    elif disk_is_low:
        _add_run(session, competition, "skipped", slot=due[-1], note=LOW_DISK)
    else:
        _add_run(session, competition, "queued", slot=due[-1])


def fill_due_slots(database: Database, moment: datetime | None = None) -> bool:
    """Give every slot that has come its one row. Returns whether any had."""
    moment = moment or now()
    with database.read() as session:
        names = session.scalars(select(Competition.name).where(Competition.next_slot <= moment)).all()
    disk_is_low = bool(names and lack_of_room(database))
    for name in names:
        with database.write() as session:
            _fill_slots(session, get_competition(session, name, lock=True), moment, disk_is_low=disk_is_low)
    return bool(names)
