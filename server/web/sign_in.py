"""Signing in and out."""

import re
import secrets
from typing import Any

from fastapi import APIRouter, Response

from server.course.access.throttle import Throttle
from server.course.access.tokens import looks_issued
from server.course.errors import Unauthenticated
from server.web.rendering import page, redirect
from server.web.visitor import SESSION, VISIT, TheVisitor, Visitor, checked_form, form_key, set_cookie, set_session

router = APIRouter()

FAILURES_A_MINUTE = 10
_OUR_PAGE = re.compile(r"\w[\w.-]*(/\w[\w.@+'-]*)*(\?(seat|run)=[0-9]+)?")


def visit_page(visitor: Visitor, template: str, **context: Any) -> Response:
    """A page whose forms work before there is a session."""
    visit = visitor.request.cookies.get(VISIT) or secrets.token_hex(16)
    response = page(visitor, template, form_key=form_key(visit), **context)
    set_cookie(visitor.request, response, VISIT, visit)
    return response


def _form(visitor: Visitor, wanted: str, status: int = 200, error: str | None = None) -> Response:
    mails = bool(visitor.arena.config.smtp_host)
    return visit_page(visitor, "sign_in", status=status, error=error, next=wanted, mails=mails)


@router.get("/sign-in")
async def sign_in_page(visitor: TheVisitor, next: str = "", unsent: str = "") -> Response:
    lost = {"upload": "uploaded", "form": "done"}.get(unsent)
    return _form(visitor, next, error=lost and f"you were signed out, so nothing was {lost}; sign in and send it again")


@router.post("/sign-in")
async def sign_in(visitor: TheVisitor) -> Response:
    request = visitor.request
    async with checked_form(request, VISIT) as form:  # no receipt, since signing in twice does no harm
        token, wanted = (str(form.get(name, "")).strip() for name in ("token", "next"))
    throttle: Throttle = request.app.state.throttle
    address = request.client.host if request.client else ""
    throttled = not throttle.allows(address)
    # A class may share one address, so an issued token is always checked: it has too many bits to guess. One that
    # staff chose themselves may be weak, and waits with the rest.
    try:
        caller = await visitor.arena.identify(token if looks_issued(token) or not throttled else None)
    except Unauthenticated:
        throttle.count(address)
        if throttled:
            return _form(visitor, wanted, 429, "too many failed attempts from this address; wait a minute")
        return _form(visitor, wanted, 401, "that token is unknown, or was reset or revoked")
    response = redirect(request, wanted if _OUR_PAGE.fullmatch(wanted) else "staff" if caller.staff else "me")
    set_session(request, response, token)
    return response


@router.post("/sign-out")
async def sign_out(visitor: TheVisitor) -> Response:
    async with checked_form(visitor.request, SESSION):
        response = redirect(visitor.request, "")
    set_session(visitor.request, response, None)
    return response
