"""Confirming the code that `arena login` shows, and removing a computer."""

from fastapi import APIRouter, Response

from server.course.auth import device_tokens
from server.course.auth.throttle import Throttle
from server.course.errors import NotFound, TooOften
from server.http.ids import Id
from server.http.permissions import open_to_tas
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.rendering import page
from server.web.visitor import SESSION, TheVisitor

router = APIRouter(route_class=FormRoute)


@router.get("/computers")
@open_to_tas
def computers_page(visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        own = device_tokens.list_computers(session, visitor.arena.sign_ins, visitor.signed_in())
    return page(visitor, "student/computers", computers=own)


@router.post("/computers")
@open_to_tas
def confirm_code(visitor: TheVisitor, form: Posted) -> Response:
    caller, request = visitor.signed_in(), visitor.request
    failures: Throttle = request.app.state.throttle
    guesser = f"codes of {caller.login}"
    if not failures.allows(guesser):
        raise TooOften("too many wrong codes; wait a minute")
    step = device_tokens.ConfirmCode(visitor.arena.sign_ins, form["code"], caller, request.cookies[SESSION])
    try:
        name = form.carry_out(caller, step, ask=True)
    except NotFound:
        failures.count(guesser)
        raise
    return form.done(f"{name} is signed in as {caller.login}. You can go back to its terminal.", at="computers")


@router.post("/computers/{computer_id}/remove")
@open_to_tas
def remove_computer(computer_id: Id, visitor: TheVisitor, form: Posted) -> Response:
    with visitor.arena.database.write() as session:
        ended = device_tokens.sign_computer_out(session, visitor.arena.sign_ins, visitor.signed_in(), computer_id)
        name = ended[0].name
    several = f" That ended {len(ended)} logins, on any computer with this name." if len(ended) > 1 else ""
    return form.done(f"{name} is signed out.{several}")
