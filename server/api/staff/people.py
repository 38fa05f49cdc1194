"""Staff routes for people and their tokens."""

from fastapi import APIRouter

from server.api.access import Staff, TheArena
from server.course import people
from server.course.roster.importing import import_roster
from server.course.roster.reading import read_roster
from server.course.teams import orphans
from server.wire.people import Imported, Issued, NewPerson, Orphan, PersonChange, PersonChanged, PersonInfo, RosterFile

router = APIRouter(tags=["staff"])


@router.get("/people")
def list_people(caller: Staff, arena: TheArena) -> list[PersonInfo]:
    with arena.database.read() as session:
        return people.list_people(session)


@router.get("/orphans")
def list_orphans(caller: Staff, arena: TheArena) -> list[Orphan]:
    """Submissions whose entrant has no member left in their competition."""
    with arena.database.read() as session:
        return orphans(session)


@router.post("/people", status_code=201)
def add_person(new: NewPerson, caller: Staff, arena: TheArena) -> Issued:
    """Add an entrant or a member of staff, and make their token."""
    with arena.database.write() as session:
        return people.add_person(session, caller, new)


@router.post("/roster")
def import_people(file: RosterFile, caller: Staff, arena: TheArena) -> Imported:
    """Add who is new in a list of logins or a CSV, and set its teams. A bad row stops it all."""
    roster = read_roster(file.text, file.filename)
    with arena.database.write() as session:
        return import_roster(session, caller, roster, file.competition, dry_run=file.dry_run)


@router.patch("/people/{login}")
def change_person(login: str, change: PersonChange, caller: Staff, arena: TheArena) -> PersonChanged:
    with arena.database.write() as session:
        return people.change_person(session, caller, login, change)


@router.post("/people/{login}/token")
def reset_token(login: str, caller: Staff, arena: TheArena) -> Issued:
    """Make a new token. The old one stops working."""
    with arena.database.write() as session:
        return people.reset_token(session, caller, login)


@router.delete("/people/{login}/token")
def revoke_token(login: str, caller: Staff, arena: TheArena) -> PersonInfo:
    with arena.database.write() as session:
        return people.revoke_token(session, caller, login, other_way_in=arena.config.admin_token is not None)
