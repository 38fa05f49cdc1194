"""Staff routes for people and their tokens."""

from fastapi import APIRouter

from server.api.access import Staff, TheArena
from server.course import people
from server.course.people import Issued, NewPerson, PersonInfo

router = APIRouter(tags=["staff"])


@router.get("/people")
def list_people(caller: Staff, arena: TheArena) -> list[PersonInfo]:
    with arena.database.read() as session:
        return people.list_people(session)


@router.post("/people", status_code=201)
def add_person(new: NewPerson, caller: Staff, arena: TheArena) -> Issued:
    """Add an entrant or a member of staff, and make their token."""
    with arena.database.write() as session:
        return people.add_person(session, caller, new)
