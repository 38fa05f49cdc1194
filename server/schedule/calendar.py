"""What a competition's calendar calls for: opening a draft, and queueing a final that is due."""

from collections.abc import MutableMapping
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from server.course.auth.tokens import CALENDAR
from server.course.calendar.deadlines import last_window
from server.course.calendar.drafts import opening_is_due, settle_draft
from server.course.calendar.finals import OwedFinal, owed_final
from server.course.competitions import game_problem, get_competition
from server.schedule.queue import queue_run, run_with_status, uploads_are_unsettled
from server.schedule.rerun import repeated_field
from server.store.database import Database
from server.store.models import Competition, Run, StaffAction, now
from server.wire.runs import RunRequest

Settled = MutableMapping[int, int]
"""By competition, the length of the staff log when its windows had closed and it owed no final.

After that only staff can change a graded version, and all that they do is logged.
"""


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
            if owed.why == "failed":
                # A rerun whose students have all been erased would fail every time.
                repeats = like.rerun_of and any(place.logins for place in repeated_field(session, like.rerun_of))
                fields |= {"seed": like.seed, "rerun_of": like.rerun_of if repeats else None}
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


def _final_is_due(session: Session, competition: Competition, settled: Settled, logged: int) -> bool:
    """Comparing a whole class's graded versions with its final is too slow to do at every tick."""
    if competition.final_unfinished or not competition.planned_final_begun:
        return _due_final(session, competition) is not None
    if settled.get(competition.id) == logged or last_window(session, competition).is_open(now()):
        return False
    if not (uploads_are_unsettled(session, competition) or owed_final(session, competition)):
        settled[competition.id] = logged
        return False
    return _due_final(session, competition) is not None


def keep_calendars(database: Database, settled: Settled | None = None) -> bool:
    """Do all that is due, however long ago it fell due. Returns whether anything was."""
    at_deadline = Competition.final_at_deadline & (Competition.deadline <= now())
    perhaps = (Competition.opens_at <= now()) | (Competition.final_time <= now()) | at_deadline
    with database.read() as session:
        logged = session.scalars(select(func.count()).select_from(StaffAction)).one()
        waiting = select(Competition).where(perhaps | Competition.final_unfinished, ~Competition.being_removed)
        names = [
            each.name
            for each in session.scalars(waiting).all()
            if opening_is_due(each) or _final_is_due(session, each, {} if settled is None else settled, logged)
        ]
    for name in names:
        with database.write() as session:
            _do_what_is_due(session, get_competition(session, name, lock=True))
    return bool(names)
