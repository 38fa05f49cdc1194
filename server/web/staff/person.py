"""One person: their token, their role or teams, and taking them out of the course."""

from fastapi import APIRouter, Response

from server.course import people
from server.course.auth.addresses import ChangeAddress
from server.course.auth.oidc_accounts import Unlink
from server.course.auth.reissuing import ResetToken, RevokeToken
from server.course.auth.roles import ChangeRole
from server.course.competitions import list_competitions
from server.course.deletion.erase import ErasePerson
from server.course.deletion.removal import what_stays
from server.course.roster.changes import ChangePerson
from server.course.teams import get_person, teammates
from server.http.permissions import open_to_tas
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.rendering import page
from server.web.staff.overview import note_if_unfinished
from server.web.staff.people import with_tokens
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor
from server.wire.people import ROLE_NAMES, TA_POWERS, AddressChange, Issued, PersonChange, RoleChange

router = APIRouter(prefix="/staff/people/{login}", dependencies=STAFF_ONLY, route_class=FormRoute)


@router.get("")
@open_to_tas
def person_page(login: str, visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        person = get_person(session, login)
        return page(
            visitor,
            "staff/person",
            person=people.person_info(person),
            teammates=[each.login for each in teammates(session, person)],
            competitions=[each.name for each in list_competitions(session)],
            mails=bool(visitor.arena.config.smtp_host),
            ta_powers=TA_POWERS,
        )


@router.post("/reset")
@open_to_tas
def reset_token(login: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    reset = form.carry_out(caller, ResetToken(login, caller, visitor.arena.config), ask=True)
    if reset.token is None:
        return form.done(f"{reset.login} is signed out, and their old token no longer works.", notes=reset.notes)
    if reset.login == caller.login:
        return form.sign_in_with(reset.token)
    return with_tokens(form, f"{reset.login} has a new token.", [Issued.model_validate(reset, from_attributes=True)])


@router.post("/revoke")
def revoke_token(login: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    step = RevokeToken(login, other_way_in=visitor.arena.config.admin_token is not None)
    person = form.carry_out(caller, step, ask=True)
    return form.done(f"{person.login} has no token now.")


@router.post("/unlink")
def unlink(login: str, caller: Staff, form: Posted) -> Response:
    person = form.carry_out(caller, Unlink(login), ask=True)
    return form.done(f"{person.login} is linked to no campus account now.")


@router.post("/role")
def change_role(login: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    role = form.read(RoleChange, {"role": form["role"]}).role
    step = ChangeRole(login, role, other_way_in=visitor.arena.config.admin_token is not None)
    person = form.carry_out(caller, step, ask=True)
    return form.done(f"The role of {person.login} is {ROLE_NAMES[role]}.")


@router.post("/email")
def change_address(login: str, caller: Staff, form: Posted) -> Response:
    email = form.read(AddressChange, {"email": form["email"]}).email
    person = form.carry_out(caller, ChangeAddress(login, email))
    return form.done(f"The address of {person.login} is {person.email}.")


@router.post("/team")
def move(login: str, caller: Staff, form: Posted) -> Response:
    change = PersonChange(team=form["team"] or None, competition=form["competition"] or None)
    moved = form.carry_out(caller, ChangePerson(login, change))
    where = f"in {change.competition}" if change.competition else "on the roster"
    return form.done(f"{moved.login} is in {change.team or 'no team'} {where}.", notes=moved.notes)


@router.post("/withdraw")
def withdraw(login: str, caller: Staff, form: Posted) -> Response:
    step = ChangePerson(login, PersonChange(withdrawn=True, alone=not form["team"]))
    changed = form.carry_out(caller, step, ask=True)
    return form.done(f"Withdrew {', '.join([changed.login, *changed.affected])}.")


@router.post("/reinstate")
def reinstate(login: str, caller: Staff, form: Posted) -> Response:
    changed = form.carry_out(caller, ChangePerson(login, PersonChange(withdrawn=False)))
    return form.done(f"Reinstated {changed.login}.")


@router.post("/erase")
def erase(login: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    removal = visitor.arena.jobs.reply(form.carry_out(caller, ErasePerson(login)))
    return form.done(note_if_unfinished(removal) or "They are erased.", tables=[what_stays(removal)], at="staff/people")
