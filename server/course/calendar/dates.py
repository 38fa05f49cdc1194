"""Setting a competition's dates, and keeping them in an order that makes sense."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError
from server.course.calendar.deadlines import last_window, moment_in_new_zone, moment_meant
from server.course.calendar.drafts import opening_is_due
from server.course.calendar.finals import planned_time
from server.course.errors import Checks
from server.store.models import Competition, now
from server.wire.competitions import CompetitionChange
from server.wire.times import time_in
from server.wire.windows import Window

_DATES = {
    "opens": ("opens_at", "the opening"),
    "deadline": ("deadline", "the deadline"),
    "late_until": ("late_until", "the end of late uploads"),
    "final_at": ("final_time", "the final"),
}
"""By option: the column that holds its time, and what messages call it."""


class FinalOverdue(UsageError):
    """The dates fit each other, but are too late to be given now."""


def set_dates(
    session: Session,
    competition: Competition,
    change: CompetitionChange,
    fields: set[str],
    old_zone: str,
    checks: Checks,
) -> None:
    """A draft whose time has come stays one here, until `settle_draft` opens it."""
    old_plan = competition.final_at
    for name, (column, what) in _DATES.items():
        with checks.field(name):
            if name in fields:
                given = getattr(change, name)
                setattr(
                    competition, column, moment_meant(competition, given, what) if isinstance(given, datetime) else None
                )
            elif moment := getattr(competition, column):
                setattr(competition, column, moment_in_new_zone(competition, moment, old_zone, what))
    opening = competition.opens_at  # as it was given, even if it has passed
    if "opens" in fields:
        opens_at = None if change.opens == "never" else competition.opens_at or now()
        competition.draft = bool(competition.draft) or opens_at is None or opens_at > now()
        competition.opens_at = opens_at if competition.draft else None
    if "final_at" in fields:
        competition.final_at_deadline = change.final_at == "deadline"
    if is_new_plan := competition.final_at != old_plan:
        competition.planned_final_begun = False
    if not checks.failed:
        for field, problem in _disorder(competition, opening):
            with checks.field(field):
                raise UsageError(problem)
    if not checks.failed:  # dates that are out of order can make a final look overdue
        with checks.field("final_at"):
            _refuse_overdue_final(session, competition, time_is_new=is_new_plan)


def _refuse_overdue_final(session: Session, it: Competition, *, time_is_new: bool) -> None:
    """It would start at once. That is allowed only after the deadline of a competition that has been open."""
    if (due := planned_time(session, it)) is None or due >= now():
        return
    if it.final_time and time_is_new:
        raise FinalOverdue("the final's time has already passed; give a later one, or start the final by hand")
    if it.id is None or opening_is_due(it):
        raise FinalOverdue("its final is already due, so it would start before anyone has entered; move it")


def _disorder(it: Competition, opening: datetime | None) -> Iterator[tuple[str, str]]:
    """By field, the dates that don't fit the others."""

    def told(moment: datetime) -> str:
        return time_in(moment, it.timezone)

    if it.late_until and not it.deadline:
        yield "late_until", "late uploads need a deadline; give one, or take away their end too"
    elif it.late_until and it.deadline and it.late_until <= it.deadline:
        ends = f"late uploads would end at {told(it.late_until)}"
        yield "late_until", f"{ends}, which is not after the deadline, {told(it.deadline)}"
    if it.final_at_deadline and not it.deadline:
        yield "final_at", "a final at the deadline needs a deadline; give one, or take away the final too"
    if it.final_time and not it.planned_final_begun and (last := Window.of(it).closes) and it.final_time < last:
        starts = f"the final would start at {told(it.final_time)}"
        yield "final_at", f"{starts}, but entries are taken until {told(last)}; give a later time, or `deadline`"
    if opening and (end := it.deadline or it.final_time) and end <= opening:
        yield "opens", f"it would open at {told(opening)}, when it has already ended, at {told(end)}"


def dates_in_new_zone(old: Competition, new: Competition) -> Iterator[str]:
    """For the preview of a change of zone."""
    for column, what in _DATES.values():
        if (was := getattr(old, column)) and (becomes := getattr(new, column)):
            verb = "stays the same moment" if was == becomes else "moves"
            yield f"{what.capitalize()} {verb}: {time_in(was, old.timezone)} becomes {time_in(becomes, new.timezone)}."


def notes_on_dates(session: Session, it: Competition) -> Iterator[str]:
    if it.draft:
        until = f"until it opens at {time_in(it.opens_at, it.timezone)}" if it.opens_at else "until you open it"
        yield f"It is a draft, which only staff can see, enter and run, {until}."
    if it.late_until:
        yield f"Late uploads are taken until {time_in(it.late_until, it.timezone)}."
    if (due := planned_time(session, it)) and due > now():
        later = ", or once any later extension has ended" if it.final_at_deadline else ""
        yield f"The final starts by itself at {time_in(due, it.timezone)}{later}."
        if (last := last_window(session, it).closes) and last > due:
            yield f"An extension lasts until {time_in(last, it.timezone)}. If it is used, the final plays again then."
