"""Signing in through the campus's OpenID Connect provider."""

import logging

from fastapi import APIRouter, Response

from server.course.auth.oidc_accounts import person_of
from server.course.auth.oidc_provider import CALLBACK, Attempt, Provider, Reason
from server.course.errors import Forbidden, NotFound, Unavailable
from server.web.sign_in.sessions import ASK_WHO, let_in, sign_in_form
from server.web.sign_in.trips import Trips
from server.web.visitor import TheVisitor, Visitor, set_cookie, site_url

router = APIRouter()
log = logging.getLogger(__name__)

CampusTrips = Trips[tuple[Attempt, str]]
"""Each with the page that was wanted."""


def _provider(visitor: Visitor) -> Provider:
    if visitor.arena.config.oidc_issuer is None:
        raise NotFound("this server has no campus sign-in")
    return Provider(visitor.arena.config)


async def _turned_away(visitor: Visitor, wanted: str, error: Forbidden | Unavailable) -> Response:
    log.warning("a campus sign-in failed: %s", error)
    if isinstance(error, Unavailable):
        return await sign_in_form(
            visitor, wanted, error.status, f"{error}; try again soon, and tell the staff if it lasts"
        )
    response = await sign_in_form(visitor, wanted, error.status, str(error))
    set_cookie(visitor.request, response, ASK_WHO, "yes")
    return response


@router.get("/sign-in/campus")
async def go_to_provider(visitor: TheVisitor, next: str = "") -> Response:
    request, provider = visitor.request, _provider(visitor)
    trips: CampusTrips = request.app.state.trips
    trips.count(request)
    attempt = Attempt(f"{site_url(request)}/{CALLBACK}")
    try:
        address = await provider.address_for(attempt, prompt=ASK_WHO in request.cookies)
    except Unavailable as error:
        return await _turned_away(visitor, next, error)
    return trips.begin(request, attempt.state, (attempt, next[:1000]), address)


@router.get(f"/{CALLBACK}")
async def come_back(
    visitor: TheVisitor,
    state: str = "",
    code: str = "",
    iss: str | None = None,
    error: str = "",
    error_description: str = "",
) -> Response:
    request, provider = visitor.request, _provider(visitor)
    trips: CampusTrips = request.app.state.trips
    wanted = ""
    try:
        attempt, wanted = (trip := trips.end(request, state)).kept
        if error:
            reason = Reason(error=error, error_description=error_description)
            raise Forbidden(f"the campus sign-in didn't let you in{reason.aside}")
        account = await provider.account(attempt, code, iss)
        sign_ins, domain = visitor.arena.sign_ins, visitor.arena.config.oidc_domain
        response = await let_in(
            visitor,
            lambda session: sign_ins.begin_session(session, person_of(session, account, domain).id),
            wanted,
        )
    except (Forbidden, Unavailable) as refusal:
        return await _turned_away(visitor, wanted, refusal)
    for cookie in (ASK_WHO, trip.cookie):
        set_cookie(request, response, cookie, None)
    return response
