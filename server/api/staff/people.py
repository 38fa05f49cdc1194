"""Staff routes for people and their tokens."""

from fastapi import APIRouter

from server.api.auth import Staff, StaffSteps, TheArena
from server.course import people
from server.course.auth.addresses import ChangeAddress
from server.course.auth.oidc_accounts import Unlink
from server.course.auth.reissuing import ResetToken, RevokeToken
from server.course.auth.roles import ChangeRole
from server.course.roster.changes import AddPerson, ChangePerson
from server.course.roster.importing import ImportRoster
from server.course.roster.reading import read_roster
from server.course.teams import orphans
from server.http.permissions import open_to_tas
from server.wire.people import (
    Added,
    AddressChange,
    Imported,
    NewPerson,
    Orphan,
    PersonChange,
    PersonChanged,
    PersonInfo,
    Reset,
    RoleChange,
    RosterFile,
)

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
def add_person(new: NewPerson, steps: StaffSteps) -> Added:
    """Add a student or a member of staff, and make their token."""
    return steps.carry_out(AddPerson(new))


@router.post("/roster")
def import_people(file: RosterFile, steps: StaffSteps) -> Imported:
    """Add who is new in a list of logins or a CSV, and set its teams. A bad row stops it all."""
    step = ImportRoster(read_roster(file.text, file.filename, file.teams_from), file.competition, steps.arena.config)
    if file.dry_run:
        with steps.arena.database.read() as session:
            return step.dry_run(session)
    return steps.carry_out(step)


@router.patch("/people/{login}")
def change_person(login: str, change: PersonChange, steps: StaffSteps) -> PersonChanged:
    """Move a student to a team, withdraw them, or reinstate them."""
    return steps.carry_out(ChangePerson(login, change))


@router.put("/people/{login}/role")
def change_role(login: str, change: RoleChange, steps: StaffSteps) -> PersonInfo:
    """Make a member of staff an instructor or a TA. Their token stays."""
    return steps.carry_out(ChangeRole(login, change.role, other_way_in=steps.arena.config.admin_token is not None))


@router.put("/people/{login}/email")
def change_address(login: str, change: AddressChange, steps: StaffSteps) -> PersonInfo:
    """Give a member of staff the address by which campus sign-in knows them."""
    return steps.carry_out(ChangeAddress(login, change.email))


@router.post("/people/{login}/token")
@open_to_tas
def reset_token(login: str, steps: StaffSteps) -> Reset:
    """Make a new token. The old one stops working. A TA may do this only for a student, who is then mailed a link."""
    return steps.carry_out(ResetToken(login, steps.caller, steps.arena.config))


@router.delete("/people/{login}/token")
def revoke_token(login: str, steps: StaffSteps) -> PersonInfo:
    return steps.carry_out(RevokeToken(login, other_way_in=steps.arena.config.admin_token is not None))


@router.delete("/people/{login}/campus-account")
def unlink_campus_account(login: str, steps: StaffSteps) -> PersonInfo:
    """Their next campus sign-in is matched to the roster anew."""
    return steps.carry_out(Unlink(login))
