"""Signing in and out."""

import re
import secrets
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlencode

from anyio import to_thread
from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from server.course.auth.throttle import Throttle
from server.course.auth.tokens import looks_issued
from server.course.errors import Unauthenticated
from server.http.permissions import client_address
from server.lms.setup import linked_course
from server.web.rendering import page, redirect
from server.web.visitor import (
    SESSION,
    VISIT,
    TheVisitor,
    Visitor,
    change_session,
    checked_form,
    form_key,
    set_cookie,
    set_session,
)

router = APIRouter()

ASK_WHO = "arena_ask_who"
"""A cookie, set while the campus's provider may remember someone other than the person at this browser."""

FAILURES_A_MINUTE = 10
_OUR_PAGE = re.compile(r"\w[\w.-]*(/\w[\w.@+'-]*)*(\?(seat|run)=[0-9]+)?")


def visit_page(visitor: Visitor, template: str, **context: Any) -> Response:
    """A page whose forms work before there is a session."""
    visit = visitor.request.cookies.get(VISIT) or secrets.token_hex(16)
    response = page(visitor, template, form_key=form_key(visit), **context)
    set_cookie(visitor.request, response, VISIT, visit)
    return response


def _has_lms(visitor: Visitor) -> bool:
    with visitor.arena.database.read() as session:
        return linked_course(session) is not None


async def sign_in_form(visitor: Visitor, wanted: str, status: int = 200, error: str | None = None) -> Response:
    config = visitor.arena.config
    ways = {
        "mails": bool(config.smtp_host),
        "campus": bool(config.oidc_issuer),
        "lms": await to_thread.run_sync(_has_lms, visitor),
    }
    # A form comes back to its page. The address that gave this error would give it again, in place of the result.
    here = f"sign-in?{urlencode({'next': wanted})}" if wanted else "sign-in"
    return visit_page(visitor, "sign_in", status=status, error=error, next=wanted, this_page=here, **ways)


async def let_in(visitor: Visitor, begin: Callable[[Session], str], wanted: str) -> Response:
    """Begin a session, and go to the page that was wanted, if it is one of ours."""
    secret = await change_session(visitor.request, begin)
    home = "staff" if (await visitor.arena.identify_browser(secret)).staff else "me"
    response = redirect(visitor.request, wanted if _OUR_PAGE.fullmatch(wanted) else home)
    set_session(visitor.request, response, secret)
    return response


@router.get("/sign-in")
async def sign_in_page(visitor: TheVisitor, next: str = "", unsent: str = "") -> Response:
    lost = {"upload": "uploaded", "form": "done"}.get(unsent)
    return await sign_in_form(
        visitor, next, error=lost and f"you were signed out, so nothing was {lost}; sign in and send it again"
    )


@router.post("/sign-in")
async def sign_in(visitor: TheVisitor) -> Response:
    request = visitor.request
    async with checked_form(request, VISIT) as form:  # no receipt, since signing in twice does no harm
        token, wanted = (str(form.get(name, "")).strip() for name in ("token", "next"))
    throttle: Throttle = request.app.state.throttle
    address = client_address(request)
    throttled = not throttle.allows(address)
    # A class may share one address, so an issued token is always checked: it has too many bits to guess. One that
    # staff chose themselves may be weak, and waits with the rest.
    try:
        await visitor.arena.identify(token if looks_issued(token) or not throttled else None)
        return await let_in(visitor, partial(visitor.arena.sign_ins.begin_session_by_token, token=token), wanted)
    except Unauthenticated:
        throttle.count(address)
        if throttled:
            return await sign_in_form(visitor, wanted, 429, "too many failed attempts from this address; wait a minute")
        return await sign_in_form(visitor, wanted, 401, "that token is unknown, or was reset or revoked")


@router.post("/sign-out")
async def sign_out(visitor: TheVisitor) -> Response:
    async with checked_form(visitor.request, SESSION):
        response = redirect(visitor.request, "")
    set_session(visitor.request, response, await change_session(visitor.request, None))
    if visitor.arena.config.oidc_issuer:
        set_cookie(visitor.request, response, ASK_WHO, "yes")
    return response
