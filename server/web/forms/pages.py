"""The pages that show nothing but a receipt."""

from functools import partial

from fastapi import APIRouter, Response

from server.course.errors import NotFound
from server.http.permissions import open_to_tas
from server.web.forms.receipts import KEPT_MINUTES
from server.web.rendering import download, page
from server.web.visitor import TheVisitor, Visitor, change_session, set_session, with_receipt

router = APIRouter()


def _gone() -> NotFound:
    return NotFound(
        f"a form's result is kept for {KEPT_MINUTES} minutes, until its sender signs out, and this one is gone"
    )


@router.get("/done")
async def result(visitor: TheVisitor) -> Response:
    if visitor.receipt is None:
        raise _gone()
    return page(visitor, "shared/base")


@router.get("/confirm")
async def question(visitor: TheVisitor) -> Response:
    receipt = visitor.receipt
    if not (receipt and receipt.question and receipt.typed):
        raise _gone()
    back = receipt.typed.fields.get("here", "")
    return page(visitor, "confirm", question=receipt.question, back=back, back_to_form=with_receipt(back, receipt))


@router.get("/download")
@open_to_tas
async def attachment(visitor: TheVisitor) -> Response:
    receipt = visitor.receipt
    if not (visitor.signed_in() and receipt and receipt.done and (file := receipt.done.download)):
        raise _gone()
    return download(file.text, file.filename)


@router.get("/token")
async def own_token(visitor: TheVisitor) -> Response:
    """At the top of the site, where the session's cookie can be set."""
    request, receipt = visitor.request, visitor.receipt
    if not (receipt and receipt.token):
        raise _gone()
    secret = await change_session(request, partial(visitor.arena.sign_ins.begin_session_by_token, token=receipt.token))
    receipt.owners.add(secret or "")
    response = page(
        Visitor(request, visitor.arena, await visitor.arena.identify_browser(secret)), "token", token=receipt.token
    )
    set_session(request, response, secret)
    return response
