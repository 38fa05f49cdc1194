"""Who is looking at a page, and whether a form really comes from one of ours."""

import hashlib
import hmac
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from anyio import to_thread
from fastapi import Depends, Request, Response
from sqlalchemy.orm import Session
from starlette.datastructures import FormData

from server.arena import Arena
from server.course.auth.sign_ins import SESSION_DAYS, end_session
from server.course.auth.tokens import Caller
from server.course.errors import Forbidden, Unauthenticated
from server.http.permissions import require_permission
from server.store.database import Database
from server.web.forms.receipts import Receipt, Receipts

SESSION = "arena_session"
"""The secret of a browser's session. It is no token, and no token works in its place."""

VISIT = "arena_visit"
"""A random value that protects the sign-in form, before there is a session, and tells browsers apart."""

RECEIPT = "done"
"""The query parameter that names a receipt."""

# The marking form has two fields for each team, and one that holds all that they began with.
_MOST_FIELDS = 20_000
_FIELD_BYTES = 20_000_000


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
        return require_permission(self.request, self.caller)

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
    async with request.form(max_files=600, max_fields=_MOST_FIELDS, max_part_size=_FIELD_BYTES) as form:
        given = str(form.get("form_key")).encode(errors="replace")
        elsewhere = request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        if elsewhere or not secret or not hmac.compare_digest(form_key(secret).encode(), given):
            raise Forbidden("the form is out of date or came from another site; reload the page and try again")
        yield form


def form_key(secret: str) -> str:
    return hmac.new(secret.encode(errors="replace"), b"form", hashlib.sha256).hexdigest()


def local_path(request: Request) -> str:
    """The request's path below the site's top, with no leading slash."""
    path: str = request.scope["path"]
    prefix = request.scope.get("root_path", "")
    return path.removeprefix(f"{prefix}/") if path.startswith(f"{prefix}/") else path.removeprefix("/")


def site_url(request: Request) -> str:
    """What students pass to `arena login`."""
    guessed = (
        f"{request.scope['scheme']}://{request.headers.get('host', '')}{request.headers.get('x-forwarded-prefix', '')}"
    )
    return str(request.app.state.arena.config.public_url or guessed).rstrip("/")


def set_cookie(
    request: Request, response: Response, name: str, value: str | None, seconds: int = SESSION_DAYS * 86_400
) -> None:
    """At the top of the site it needs no Path: the browser scopes it to our prefix, even one that a proxy hides."""
    site = urlsplit(site_url(request)) if "/" in local_path(request) else None
    schemes = request.url.scheme, urlsplit(request.headers.get("origin", "")).scheme, site and site.scheme
    seconds, path = seconds if value else 0, (site.path or "/") if site else None
    response.set_cookie(name, value or "", seconds, path=path, secure="https" in schemes, httponly=True, samesite="lax")


async def change_session(request: Request, begin: Callable[[Session], str] | None) -> str | None:
    """End the browser's session, if it has one. `begin` begins the next, whose secret is returned."""
    database: Database = request.app.state.arena.database

    def change() -> str | None:
        with database.write() as session:
            database.take_turn(session)  # with any step that signs this person out
            end_session(session, request.cookies.get(SESSION, ""))
            return begin(session) if begin else None

    return await to_thread.run_sync(change)


def set_session(request: Request, response: Response, secret: str | None) -> None:
    """Tell the browser what `change_session` did."""
    receipts: Receipts = request.app.state.receipts
    receipts.disown(request.cookies.get(VISIT, ""), request.cookies.get(SESSION, ""), secret)
    set_cookie(request, response, SESSION, secret)


def with_receipt(path: str, receipt: Receipt) -> str:
    return f"{path}{'&' if '?' in path else '?'}{RECEIPT}={receipt.id}"


async def visitor_of(request: Request) -> Visitor:
    arena: Arena = request.app.state.arena
    caller = None
    if secret := request.cookies.get(SESSION):
        with suppress(Unauthenticated):
            caller = await arena.identify_browser(secret)
    return Visitor(request, arena, caller)


TheVisitor = Annotated[Visitor, Depends(visitor_of)]


async def _staff(visitor: TheVisitor) -> Caller:
    return visitor.signed_in().as_staff()


Staff = Annotated[Caller, Depends(_staff)]
STAFF_ONLY = [Depends(_staff)]
