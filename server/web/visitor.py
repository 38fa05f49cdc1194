"""Who is looking at a page, and whether a form really comes from one of ours."""

import hashlib
import hmac
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request, Response
from starlette.datastructures import FormData

from server.admission import admit
from server.arena import Arena
from server.course.access.tokens import Caller
from server.course.errors import Forbidden, Unauthenticated
from server.web.forms.receipts import Receipt, Receipts

SESSION = "arena_session"
"""It holds the token itself, so resetting or revoking a token signs its owner out everywhere."""

VISIT = "arena_visit"
"""A random value that protects the sign-in form, before there is a session, and tells browsers apart."""

RECEIPT = "done"
"""The query parameter that names a receipt."""
_MONTH = 30 * 24 * 3600


@dataclass(frozen=True)
class Visitor:
    request: Request
    arena: Arena
    caller: Caller | None

    @property
    def form_key(self) -> str:
        """What our forms carry, and another site can't know."""
        return form_key(self.request.cookies.get(SESSION, ""))

    @property
    def staff(self) -> bool:
        return self.caller is not None and self.caller.staff

    def signed_in(self) -> Caller:
        """It refuses a TA, unless the page is `open_to_tas`."""
        if self.caller is None:
            raise Unauthenticated("sign in to see this page")
        return admit(self.request, self.caller)

    @property
    def receipt(self) -> Receipt | None:
        """What came of the form that led to this page."""
        receipts: Receipts = self.request.app.state.receipts
        cookies = [self.request.cookies.get(name, "") for name in (SESSION, VISIT)]
        return receipts.find(self.request.query_params.get(RECEIPT, ""), cookies)


@asynccontextmanager
async def checked_form(request: Request, cookie: str) -> AsyncIterator[FormData]:
    secret = request.cookies.get(cookie)
    if not secret and cookie == SESSION:
        raise Unauthenticated("sign in to send this form")
    async with request.form(max_files=600) as form:
        given = str(form.get("form_key")).encode(errors="replace")
        elsewhere = request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        if elsewhere or not secret or not hmac.compare_digest(form_key(secret).encode(), given):
            raise Forbidden("the form is out of date or came from another site; reload the page and try again")
        yield form


def form_key(secret: str) -> str:
    return hmac.new(secret.encode(errors="replace"), b"form", hashlib.sha256).hexdigest()


def set_cookie(request: Request, response: Response, name: str, value: str | None) -> None:
    """Only from pages at the top of the site: with no Path, the browser scopes it to our prefix, whatever that is."""
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https://")
    response.set_cookie(
        name, value or "", _MONTH if value else 0, path=None, secure=secure, httponly=True, samesite="lax"
    )


def set_session(request: Request, response: Response, token: str | None) -> None:
    """Sign the browser in, or out."""
    receipts: Receipts = request.app.state.receipts
    receipts.disown(request.cookies.get(VISIT, ""), request.cookies.get(SESSION, ""), token)
    set_cookie(request, response, SESSION, token)


def with_receipt(path: str, receipt: Receipt) -> str:
    return f"{path}{'&' if '?' in path else '?'}{RECEIPT}={receipt.id}"


async def visitor_of(request: Request) -> Visitor:
    arena: Arena = request.app.state.arena
    caller = None
    if token := request.cookies.get(SESSION):
        with suppress(Unauthenticated):
            caller = await arena.identify(token)
    return Visitor(request, arena, caller)


TheVisitor = Annotated[Visitor, Depends(visitor_of)]


async def _staff(visitor: TheVisitor) -> Caller:
    return visitor.signed_in().as_staff()


Staff = Annotated[Caller, Depends(_staff)]
STAFF_ONLY = [Depends(_staff)]
