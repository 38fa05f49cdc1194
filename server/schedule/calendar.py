"""What a competition's calendar calls for: opening a draft, and queueing the final."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from server.course.calendar.dates import final_due_at
from server.course.calendar.drafts import opening_is_due, settle_draft
from server.course.competitions import game_problem, get_competition
from server.schedule.queue import queue_run, run_with_status, uploads_are_unsettled
from server.store.database import Database
from server.store.models import Competition, StaffAction, now
from server.wire.runs import RunRequest

_CALENDAR = "(calendar)"
"""Who the staff log says did it. No login has brackets."""


def _final_is_due(session: Session, competition: Competition) -> bool:
    """It is queued as late as can be, so that an extension that is given meanwhile still holds it back."""
    due = None if competition.draft else final_due_at(session, competition)
    if due is None or due > now() or game_problem(competition.terms):
        return False
    if competition.final_at_deadline and uploads_are_unsettled(session, competition):
        return False
    return run_with_status(session, competition.id, "queued") is None


def _do_what_is_due(session: Session, competition: Competition) -> None:
    if opening_is_due(competition):
        settle_draft(session, competition)
        session.add(StaffAction(login=_CALENDAR, action=f"opened {competition.name}"))
    if _final_is_due(session, competition):
        competition.final_time, competition.final_at_deadline = None, False
        run = queue_run(session, competition, RunRequest(final=True))
        session.flush()
        session.add(StaffAction(login=_CALENDAR, action=f"started final run {run.id} of {competition.name}"))


def keep_calendars(database: Database) -> bool:
    """Do all that is due, however long ago it fell due. Returns whether anything was."""
    at_deadline = Competition.final_at_deadline & (Competition.deadline <= now())
    perhaps = (Competition.opens_at <= now()) | (Competition.final_time <= now()) | at_deadline
    with database.read() as session:
        found = session.scalars(select(Competition).where(perhaps, ~Competition.being_removed)).all()
        names = [each.name for each in found if opening_is_due(each) or _final_is_due(session, each)]
    for name in names:
        with database.write() as session:
            _do_what_is_due(session, get_competition(session, name, lock=True))
    return bool(names)
