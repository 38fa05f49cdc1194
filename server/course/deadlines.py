"""Deadlines, and the extensions that give one entrant longer."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError
from server.course.errors import NotFound, Refusal
from server.course.slots import zone_named
from server.course.teams import members, named_entrant
from server.course.tokens import Caller
from server.store.models import Competition, Entrant, Extension, Run, now
from server.store.queries import finished_in
from server.wire.competitions import Extended, ExtensionInfo, ExtensionRequest
from server.wire.times import time_in


def moment_meant(competition: Competition, given: datetime, what: str) -> datetime:
    """A time without an offset is in the competition's zone."""
    if not 2000 <= given.year <= 2200:
        raise UsageError(f"{what} is in the year {given.year}; check the date")
    return given.replace(tzinfo=given.tzinfo or zone_named(competition.timezone))


def extension_of(session: Session, competition: Competition, entrant_id: int) -> datetime | None:
    """The entrant's own deadline. An extension that the usual deadline has overtaken cuts nobody short."""
    extension = session.get(Extension, (competition.id, entrant_id))
    if extension and competition.deadline and extension.until > competition.deadline:
        return extension.until
    return None


def under_extension(session: Session, competition: Competition, entrant_id: int) -> bool:
    """Whether only its extension keeps the entrant in time at this moment."""
    until = extension_of(session, competition, entrant_id)
    return bool(until and competition.deadline and competition.deadline < now() <= until)


def require_in_time(session: Session, competition: Competition, entrant_id: int) -> None:
    extension = extension_of(session, competition, entrant_id)
    if (due := extension or competition.deadline) and now() > due:
        what = f"your extended deadline in {competition.name}" if extension else f"the deadline of {competition.name}"
        raise Refusal(f"{what} passed at {time_in(due, competition.timezone)}", code="deadline")


def list_extensions(session: Session, competition: Competition) -> list[ExtensionInfo]:
    """The one that ends first comes first."""
    peopled, deadline = members(session, competition.id), competition.deadline
    query = select(Entrant, Extension.until).join(Extension).where(Extension.competition_id == competition.id)
    return [
        ExtensionInfo(
            id=entrant.key,
            logins=[person.login for person in peopled.get(entrant.id, ())],
            until=until,
            open=deadline is not None and until > max(deadline, now()),
        )
        for entrant, until in session.execute(query.order_by(Extension.until, Entrant.id))
    ]


def _checked_end(competition: Competition, given: datetime) -> datetime:
    if competition.entry != "upload":
        raise Refusal(f"{competition.name} takes live entries, and a deadline holds only for uploads")
    if competition.deadline is None:
        raise Refusal(f"{competition.name} has no deadline to extend")
    until = moment_meant(competition, given, "the extension's end")
    if until <= competition.deadline:
        asked, usual = (time_in(each, competition.timezone) for each in (until, competition.deadline))
        raise Refusal(f"an extension must end after the deadline, {usual}; {asked} doesn't")
    return until


def _obstacles(session: Session, competition: Competition, entrant: Entrant, until: datetime) -> list[str]:
    name, notes = competition.name, []
    if until < now():
        notes.append("That time has already passed, so they still can't submit.")
    if entrant.withdrawn:
        notes.append("They are withdrawn, so they can't submit until they are reinstated.")
    if competition.closed:
        notes.append(f"{name} is closed, so they can't submit until `arena admin competition reopen {name}`.")
    if frozen := session.scalar(select(Run.id).where(finished_in(competition.id), Run.frozen).order_by(Run.id.desc())):
        notes.append(f"The export is frozen at run {frozen}. What they send counts only if you play another final.")
    return notes


def extend(session: Session, caller: Caller, competition: Competition, request: ExtensionRequest) -> Extended:
    """Give an entrant longer, in place of any earlier extension, or take its extension away."""
    entrant = named_entrant(session, competition.id, request.login)
    logins = [person.login for person in members(session, competition.id).get(entrant.id, ())]
    who, name = ", ".join(logins) or entrant.key, competition.name
    if request.until is None:
        if (extension := session.get(Extension, (competition.id, entrant.id))) is None:
            raise NotFound(f"there is no extension for {who} in {name}")
        session.delete(extension)
        caller.log(session, f"removed the extension of {who} in {name}")
        notes = [f"The extension of {who} in {name} is removed. Versions that were sent under it stay."]
        return Extended(id=entrant.key, logins=logins, until=None, open=False, notes=notes)
    until = _checked_end(competition, request.until)
    session.merge(Extension(competition_id=competition.id, entrant_id=entrant.id, until=until))
    end = time_in(until, competition.timezone)
    caller.log(session, f"extended {name} for {who} until {end}")
    notes = [f"The deadline of {name} for {who} is now {end}.", *_obstacles(session, competition, entrant, until)]
    return Extended(id=entrant.key, logins=logins, until=until, open=until > now(), notes=notes)


def _open_extensions(session: Session, competition: Competition) -> str:
    return "; ".join(
        f"{', '.join(each.logins) or each.id} until {time_in(each.until, competition.timezone)}"
        for each in list_extensions(session, competition)
        if each.open and each.until
    )


def notes_on_final(session: Session, competition: Competition) -> list[str]:
    """Who may still send work that a final started now would miss."""
    if competition.entry != "upload" or competition.closed:
        return []
    notes = []
    if competition.deadline and competition.deadline > now():
        notes.append(f"The deadline has not passed: it is {time_in(competition.deadline, competition.timezone)}.")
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
    notes = [
        f"The deadline, {time_in(deadline, competition.timezone)}, has already passed. From now on, students can't "
        "submit or revert without an extension. Versions that were sent after it stay, and still play."
    ]
    if extensions := _open_extensions(session, competition):
        notes.append(f"Extensions are still open: {extensions}.")
    return notes
