"""Deadlines, and the extensions that give a student longer."""

import math
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError
from server.course.calendar.slots import zone_named
from server.course.errors import Refusal
from server.course.teams import members
from server.store.models import Competition, Membership, Person, Submission, now
from server.wire.competitions import ExtensionInfo
from server.wire.times import time_in


def moment_meant(competition: Competition, given: datetime, what: str) -> datetime:
    """A time without an offset is in the competition's zone."""
    if not 2000 <= given.year <= 2200:
        raise UsageError(f"{what} is in the year {given.year}; check the date")
    moment = given.replace(tzinfo=given.tzinfo or zone_named(competition.timezone))
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise UsageError(
            f"the clocks of {competition.timezone} change around {given:%Y-%m-%d %H:%M}, so that time comes twice or "
            "not at all; choose another, or add its offset, as in 01:30-05:00"
        )
    return moment


def deadline_given(competition: Competition, extensions: Iterable[datetime | None]) -> datetime | None:
    """A team's deadline, from its members' extensions. An extension earlier than the usual deadline is ignored."""
    return competition.deadline and max([competition.deadline, *filter(None, extensions)])


def extension_of(session: Session, competition: Competition, entrant_id: int) -> datetime | None:
    """The entrant's own deadline, if it is later than the usual one."""
    extensions = select(Membership.extension).where(
        Membership.competition_id == competition.id, Membership.entrant_id == entrant_id
    )
    due = deadline_given(competition, session.scalars(extensions))
    return None if due == competition.deadline else due


def under_extension(session: Session, competition: Competition, entrant_id: int, moment: datetime) -> bool:
    """Whether only its extension keeps the entrant in time at that moment."""
    until = extension_of(session, competition, entrant_id)
    return bool(until and competition.deadline and competition.deadline < moment <= until)


def deadline_of(session: Session, competition: Competition, entrant_id: int) -> datetime | None:
    return extension_of(session, competition, entrant_id) or competition.deadline


def require_in_time(session: Session, competition: Competition, entrant_id: int, moment: datetime) -> None:
    """In time for an upload to be taken, if only as a late one."""
    extension, late_until = extension_of(session, competition, entrant_id), competition.late_until
    if (due := extension or competition.deadline) and moment > max(due, late_until or due):
        what = f"your extended deadline in {competition.name}" if extension else f"the deadline of {competition.name}"
        message = f"{what} passed at {time_in(due, competition.timezone)}"
        if late_until and late_until > due:
            message += f", and late uploads ended at {time_in(late_until, competition.timezone)}"
        raise Refusal(message, code="deadline")


def late_warning(session: Session, competition: Competition, entrant_id: int) -> str | None:
    due, until, zone = deadline_of(session, competition, entrant_id), competition.late_until, competition.timezone
    if not (due and until and due < now() <= until) or competition.closed:
        return None
    return (
        f"Your deadline passed at {time_in(due, zone)}. An upload is taken until {time_in(until, zone)}, but it is "
        "late, and may cost you marks. Going back to a version that was in time is not late."
    )


def late_minutes(version: Submission, due: datetime | None) -> int:
    """`due` is its entrant's deadline today, since an extension that came afterwards excuses it."""
    if version.missed_deadline is None or due is None:
        return 0
    return max(0, math.ceil((version.submitted_at - max(version.missed_deadline, due)).total_seconds() / 60))


def last_upload_at(session: Session, competition: Competition) -> datetime | None:
    """When the deadline, the late uploads and every extension have ended."""
    staying = select(Membership.extension).join(Person).where(~Person.withdrawn)
    extensions = session.scalars(staying.where(Membership.competition_id == competition.id))
    return deadline_given(competition, [competition.late_until, *extensions])


def list_extensions(session: Session, competition: Competition) -> list[ExtensionInfo]:
    """The one that ends first comes first. Teammates whose extensions end together share a row."""
    peopled, deadline = members(session, competition.id), competition.deadline
    holders = defaultdict(list)
    extended = select(Membership).where(Membership.competition_id == competition.id).order_by(Membership.extension)
    for each in session.scalars(extended.order_by(Membership.person_id)):
        if each.extension:
            holders[each.entrant, each.extension].append(each.person.login)
    return [
        ExtensionInfo(
            id=entrant.key,
            logins=[person.login for person in peopled.get(entrant.id, ())],
            holders=logins,
            until=until,
            open=deadline is not None and until > max(deadline, now()),
        )
        for (entrant, until), logins in holders.items()
    ]


def _open_extensions(session: Session, competition: Competition) -> str:
    return "; ".join(
        f"{', '.join(each.logins)} until {time_in(each.until, competition.timezone)}"
        for each in list_extensions(session, competition)
        if each.open and each.until and each.logins
    )


def notes_on_final(session: Session, competition: Competition) -> list[str]:
    """Who may still send work that a final started now would miss."""
    if competition.entry != "upload" or competition.closed:
        return []
    notes = []
    if competition.deadline and competition.deadline > now():
        notes.append(f"The deadline has not passed: it is {time_in(competition.deadline, competition.timezone)}.")
    if competition.late_until and competition.late_until > now():
        notes.append(f"Late uploads are taken until {time_in(competition.late_until, competition.timezone)}.")
    if extensions := _open_extensions(session, competition):
        notes.append(f"Extensions are still open: {extensions}.")
    if notes:
        notes.append("This final takes the versions that play when it starts. For later ones, play another final.")
    return notes


def notes_on_zone(competition: Competition, old_zone: str, old_deadline: datetime | None) -> list[str]:
    zone, deadline = competition.timezone, competition.deadline
    if zone == old_zone:
        return []
    notes = [f"Times are now told in {zone}."]
    if competition.next_slot:
        notes.append(f"The schedule follows that clock: the next run is at {time_in(competition.next_slot, zone)}.")
    if deadline and old_deadline:
        was, is_now = time_in(old_deadline, old_zone), time_in(deadline, zone)
        notes.append(
            f"The deadline stays the same moment: {was} is {is_now}. To move it, set the deadline again."
            if deadline == old_deadline
            else f"The deadline moves from {was} ({time_in(old_deadline, zone)}) to {is_now}."
        )
    return notes


def notes_on_deadline(session: Session, competition: Competition, old_deadline: datetime | None) -> list[str]:
    deadline = competition.deadline
    if deadline is None or deadline == old_deadline:
        return []
    if competition.entry != "upload":
        return ["A deadline holds only for uploads. Live agents can still connect after it."]
    if deadline > now():
        return []
    late = competition.late_until and competition.late_until > now()
    effect = "an upload is late" if late else "students can't submit or revert"
    notes = [
        f"The deadline, {time_in(deadline, competition.timezone)}, has already passed. From now on, {effect} "
        "without an extension. Versions that were sent after it stay, and still play."
    ]
    if extensions := _open_extensions(session, competition):
        notes.append(f"Extensions are still open: {extensions}.")
    return notes
