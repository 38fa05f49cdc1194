"""Whether the database and the schedule work, and the disk has room."""

import time
from datetime import timedelta

from sqlalchemy import exists, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from server.course.calendar.finals import failed_finals, owed_final
from server.results.usage import latest_overrun
from server.schedule.disk_space import lack_of_room
from server.schedule.queue import run_with_status, trials_awaited
from server.schedule.scheduler import Scheduler
from server.store.database import Database, cause_of
from server.store.models import Competition, Run, Submission, now
from server.wire.steps import by_command
from server.wire.times import time_in
from server.wire.upkeep import Health

_LATE = timedelta(seconds=60)
_STALLED = timedelta(minutes=15)
_TRIED = Submission.output != ""
"""A pending upload has output only if the game or the platform failed in its trial."""


def schedule_problem(session: Session) -> str | None:
    """Judged from the database alone, so it holds whichever server is asked."""
    unfinished = select(Competition).where(Competition.final_unfinished, ~Competition.being_removed)
    for competition in session.scalars(unfinished).all():
        if failed := failed_finals(session, competition):
            name, note = competition.name, failed[0].note
            remedy = "it is tried again by itself" if owed_final(session, competition) else "play another"
            return f"the final of {name} failed ({note}); {remedy}, or cancel it{by_command(f'admin cancel {name}')}"
    for competition in session.scalars(select(Competition).where(~Competition.closed, ~Competition.draft)):
        if competition.next_slot and now() - competition.next_slot > _LATE:
            due = time_in(competition.next_slot, competition.timezone)
            return f"{competition.name} was due at {due} and hasn't started"
        on_trial = exists().where(trials_awaited(competition.id), Submission.submitted_at < now() - _STALLED)
        final = run_with_status(session, competition.id, "queued")
        if final and final.final and session.scalar(select(on_trial)):
            return f"the final of {competition.name} waits for a trial that has had no verdict for 15 minutes"
        if held_up := session.scalar(select(Submission.output).where(trials_awaited(competition.id), _TRIED).limit(1)):
            return f"an upload to {competition.name} has no verdict. {held_up}"
        tried = select(Run).where(Run.competition_id == competition.id, Run.started_at.is_not(None), ~Run.unranked)
        latest = session.scalars(tried.order_by(Run.id.desc()).limit(2)).all()
        for run in latest:
            if run.status == "running" and run.progressed_at and now() - run.progressed_at > _STALLED:
                return f"run {run.id} of {competition.name} has stored no game for 15 minutes"
        ended = next((run for run in latest if run.status != "running"), None)
        if ended and ended.status == "failed" and not ended.final:
            return f"the last run of {competition.name} failed: {ended.note}"
        if late := latest_overrun(session, competition.id):
            command = by_command(f"admin failing {competition.name}")
            return f"run {late.id} overran its slot; see who held it up{command}"
    return None


def check_health(database: Database, scheduler: Scheduler) -> Health:
    try:
        with database.read() as session:
            problem = schedule_problem(session)
        low_disk = lack_of_room(database)
    except SQLAlchemyError as error:
        return Health(ok=False, database=cause_of(error), schedule="stopped, for lack of the database")
    if time.monotonic() - scheduler.ticks.done_at > _LATE.total_seconds():
        problem = problem or "the scheduler has stopped"
    problem = "; also, ".join(filter(None, [low_disk, scheduler.ticks.trouble or problem]))
    failure = database.write_failure
    return Health(ok=not (problem or failure), database=failure or "ok", schedule=problem or "ok")
