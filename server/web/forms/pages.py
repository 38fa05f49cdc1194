"""The pages that show nothing but a receipt."""

from fastapi import APIRouter, Response

from server.admission import open_to_tas
from server.course.errors import NotFound
from server.web.forms.receipts import KEPT_MINUTES
from server.web.rendering import download, page
from server.web.visitor import TheVisitor, Visitor, set_session, with_receipt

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
    if not (visitor.receipt and (token := visitor.receipt.token)):
        raise _gone()
    owner = Visitor(visitor.request, visitor.arena, await visitor.arena.identify(token))
    response = page(owner, "token", token=token)
    set_session(visitor.request, response, token)
    return response
