"""A mailed link's pages, and asking for one."""

from fastapi import APIRouter, Response

from server.course.auth import invitations
from server.http.permissions import client_address
from server.web.forms.form import Posted
from server.web.forms.route import VisitFormRoute
from server.web.sign_in.sessions import visit_page
from server.web.visitor import TheVisitor

router = APIRouter(route_class=VisitFormRoute)


@router.get("/invitation")
def invitation_page(visitor: TheVisitor, code: str = "") -> Response:
    """Mail scanners open links, so this only shows a button."""
    with visitor.arena.database.read() as session:
        login = invitations.invited_person(session, code).login
    return visit_page(visitor, "invitation", login=login, code=code, what_it_ends=invitations.WHAT_IT_ENDS)


@router.post("/invitation")
def accept_invitation(visitor: TheVisitor, form: Posted) -> Response:
    with visitor.arena.database.write() as session:
        issued = invitations.accept(session, form["code"])
    return form.sign_in_with(issued.token)


@router.post("/new-link")
async def ask_for_new_link(visitor: TheVisitor, form: Posted) -> Response:
    visitor.arena.links.ask(form["login"][:254], client_address(visitor.request))
    return form.done(invitations.ASKED)
