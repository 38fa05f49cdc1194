"""A mailed link's pages, and asking for one."""

from anyio import to_thread
from fastapi import APIRouter, Response

from server.course import invitations
from server.web.rendering import page, redirect
from server.web.sign_in import visit_page
from server.web.visitor import SESSION, VISIT, TheVisitor, field, set_cookie
from server.wire.people import Issued

router = APIRouter()


@router.get("/invitation")
def invitation_page(visitor: TheVisitor, code: str = "") -> Response:
    """Mail scanners open links, so this only shows a button."""
    with visitor.arena.database.read() as session:
        login = invitations.invited_person(session, code).login
    return visit_page(visitor, "invitation", login=login, code=code, token=None)


@router.post("/invitation")
async def accept_invitation(visitor: TheVisitor) -> Response:
    code = field(await visitor.form(VISIT), "code")

    def accept() -> Issued:
        with visitor.arena.database.write() as session:
            return invitations.accept(session, code)

    issued = await to_thread.run_sync(accept)
    response = page(visitor, "invitation", login=issued.login, token=issued.token)
    set_cookie(visitor.request, response, SESSION, issued.token)
    return response


@router.post("/new-link")
async def ask_for_new_link(visitor: TheVisitor) -> Response:
    request, form = visitor.request, await visitor.form(VISIT)
    visitor.arena.links.ask(field(form, "login")[:254], request.client.host if request.client else "")
    return redirect(request, "sign-in?asked=1")
