"""Deadlines, and the extensions that give a student longer."""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from agent_sdk.core.errors import UsageError
from server.course.calendar.slots import zone_named
from server.course.errors import Refusal
from server.course.teams import in_play, members
from server.store.models import Competition, Entrant, Membership, now
from server.wire.competitions import ExtensionInfo
from server.wire.times import time_in, time_of_day
from server.wire.windows import Window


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
    return moment.astimezone(UTC)


def moment_in_new_zone(competition: Competition, moment: datetime, old_zone: str, what: str) -> datetime:
    """One that is still to come keeps its time of day. One that has passed stays, since grades may rest on it."""
    if competition.timezone == old_zone or moment <= now():
        return moment
    moved = moment_meant(competition, time_of_day(moment, old_zone), what)
    if moved <= now():
        raise UsageError(
            f"{what} would keep its time of day, but {time_in(moved, competition.timezone)} has already passed; "
            "give it a new time"
        )
    return moved


def extensions_in_new_zone(session: Session, competition: Competition, old_zone: str) -> dict[Membership, datetime]:
    """Every extension's end, once the competition has left that zone."""
    extended = select(Membership).where(Membership.competition_id == competition.id, Membership.extension.is_not(None))
    return {
        each: moment_in_new_zone(competition, each.extension, old_zone, f"the extension of {each.person.login}")
        for each in session.scalars(extended.options(joinedload(Membership.person)).order_by(Membership.person_id))
        if each.extension
    }


def windows_of(session: Session, competition: Competition) -> defaultdict[int, Window]:
    """By entrant."""
    extended = select(Membership.entrant_id, Membership.extension).where(
        Membership.competition_id == competition.id, Membership.extension.is_not(None)
    )
    extensions = defaultdict(list)
    for entrant_id, until in session.execute(extended):
        extensions[entrant_id].append(until)
    usual = Window.of(competition)
    return defaultdict(lambda: usual, {key: Window.of(competition, ends) for key, ends in extensions.items()})


def window_of(session: Session, competition: Competition, entrant_id: int) -> Window:
    return windows_of(session, competition)[entrant_id]


def last_window(session: Session, competition: Competition) -> Window:
    """The one that closes last, of the entrants that are in play."""
    playing = set(session.scalars(in_play(competition.id).with_only_columns(Entrant.id)))
    return Window.of(
        competition, (each.due for key, each in windows_of(session, competition).items() if key in playing)
    )


def extension_of(session: Session, competition: Competition, entrant_id: int) -> datetime | None:
    """The entrant's own deadline, if it is later than the usual one."""
    due = window_of(session, competition, entrant_id).due
    return None if due == competition.deadline else due


def under_extension(competition: Competition, window: Window, moment: datetime) -> bool:
    """Whether only its extension keeps an entrant in time at that moment."""
    return Window.of(competition).is_past_due(moment) and not window.is_past_due(moment)


def _what_ended(competition: Competition, window: Window) -> str:
    assert window.due and window.closes  # or nothing could have ended
    name, zone = competition.name, competition.timezone
    what = f"the deadline of {name}" if window.due == competition.deadline else f"your extended deadline in {name}"
    late = f", and late uploads ended at {time_in(window.closes, zone)}" if window.closes > window.due else ""
    return f"{what} passed at {time_in(window.due, zone)}{late}"


def require_taken(competition: Competition, window: Window, moment: datetime) -> None:
    """That an upload is taken, if only as a late or an ungraded one."""
    if not (window.is_open(moment) or competition.options.keep_playing):
        raise Refusal(_what_ended(competition, window), code="deadline")


def late_warning(session: Session, competition: Competition, entrant_id: int, *, for_staff: bool) -> str | None:
    window, zone = window_of(session, competition, entrant_id), competition.timezone
    if not (competition.entry == "upload" and window.due and window.closes and window.is_past_due(now())):
        return None
    if for_staff:  # they may submit at any time
        return (
            f"Their deadline passed at {time_in(window.due, zone)}. What an instructor uploads for them now is graded, "
            "but it is late, and may cost them marks unless an extension covers it."
        )
    if competition.closed:
        return None
    if window.is_open(now()):
        return (
            f"Your deadline passed at {time_in(window.due, zone)}. An upload is taken until "
            f"{time_in(window.closes, zone)}, but it is late, and may cost you marks. Going back to a version that "
            "was in time is not late."
        )
    ungraded = f"An upload still plays on the leaderboard, but it isn't graded: {_what_ended(competition, window)}."
    return ungraded if competition.options.keep_playing else None


@dataclass(frozen=True)
class Lateness:
    minutes: int = 0
    days: int = 0
    """Each day begun, by the clocks of the competition's zone, so a day may have 23 or 25 hours."""

    @classmethod
    def of(cls, sent: datetime, missed: datetime | None, window: Window, zone: str) -> "Lateness":
        """`missed` is the deadline that had passed when it was sent. Today's window may since have excused it."""
        if missed is None or window.due is None or sent <= (due := max(missed, window.due)):
            return cls()
        by_clock = [moment.astimezone(zone_named(zone)).replace(tzinfo=None) for moment in (sent, due)]
        days = math.ceil((by_clock[0] - by_clock[1]) / timedelta(days=1))
        return cls(math.ceil((sent - due) / timedelta(minutes=1)), max(1, days))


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
        notes.append("This final takes the graded versions as they are when it starts.")
    return notes


def notes_on_deadline(session: Session, competition: Competition, old_deadline: datetime | None) -> list[str]:
    deadline = competition.deadline
    if deadline is None or deadline == old_deadline:
        return []
    if competition.entry != "upload":
        return ["A deadline holds only for uploads. Live agents can still connect after it."]
    if deadline > now():
        return []
    effect = "an upload isn't graded" if competition.options.keep_playing else "students can't submit or revert"
    effect = "an upload is late" if Window.of(competition).is_open(now()) else effect
    notes = [
        f"The deadline, {time_in(deadline, competition.timezone)}, has already passed. From now on, {effect} "
        "without an extension. What was accepted as graded stays so."
    ]
    if extensions := _open_extensions(session, competition):
        notes.append(f"Extensions are still open: {extensions}.")
    return notes
