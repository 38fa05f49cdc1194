"""What a competition's calendar calls for: opening a draft, and queueing a final that is due."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from server.course.access.tokens import CALENDAR
from server.course.calendar.drafts import opening_is_due, settle_draft
from server.course.calendar.finals import OwedFinal, owed_final
from server.course.competitions import game_problem, get_competition
from server.schedule.queue import queue_run, run_with_status, uploads_are_unsettled
from server.store.database import Database
from server.store.models import Competition, Run, now
from server.wire.runs import RunRequest


def _due_final(session: Session, competition: Competition) -> OwedFinal | None:
    """It is queued as late as can be, so that an extension that is given meanwhile still holds it back."""
    owed = owed_final(session, competition)
    if owed is None or not owed.is_due or game_problem(competition.terms):
        return None
    if competition.final_at_deadline and uploads_are_unsettled(session, competition):
        return None
    return None if run_with_status(session, competition.id, "queued") else owed


def _queue_final(session: Session, competition: Competition, owed: OwedFinal) -> Run:
    request, fields = RunRequest(final=True), dict[str, Any]()
    if like := owed.like:
        fields["left_out"] = like.left_out
        if like.terms == competition.terms:  # or else its size may no longer fit the game
            games = None if like.minutes else like.games
            request = RunRequest(final=True, games=games, minutes=like.minutes, opponents=like.opponents)
            fields |= {"seed": like.seed, "rerun_of": like.rerun_of} if owed.why == "failed" else {}
    return queue_run(session, competition, request, **fields)


def _do_what_is_due(session: Session, competition: Competition) -> None:
    if opening_is_due(competition):
        settle_draft(session, competition)
        CALENDAR.log(session, f"opened {competition.name}")
    if owed := _due_final(session, competition):
        run = _queue_final(session, competition, owed)
        session.flush()
        why = {"planned": "", "failed": ", since one failed", "outdated": ", since a graded version changed"}[owed.why]
        CALENDAR.log(session, f"started final run {run.id} of {competition.name}{why}")


def keep_calendars(database: Database) -> bool:
    """Do all that is due, however long ago it fell due. Returns whether anything was."""
    at_deadline = Competition.final_at_deadline & (Competition.deadline <= now())
    perhaps = (Competition.opens_at <= now()) | (Competition.final_time <= now()) | at_deadline
    with database.read() as session:
        waiting = select(Competition).where(perhaps | Competition.final_unfinished, ~Competition.being_removed)
        names = [
            each.name for each in session.scalars(waiting).all() if opening_is_due(each) or _due_final(session, each)
        ]
    for name in names:
        with database.write() as session:
            _do_what_is_due(session, get_competition(session, name, lock=True))
    return bool(names)
