"""Signing in through the campus's OpenID Connect provider."""

import logging
import secrets
from typing import NamedTuple

from cachetools import TTLCache
from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from server.course.auth.oidc_accounts import person_of
from server.course.auth.oidc_provider import CALLBACK, Attempt, Provider, Reason
from server.course.auth.throttle import Throttle
from server.course.errors import Forbidden, NotFound, TooOften, Unavailable
from server.http.permissions import client_address
from server.web.sign_in.sessions import ASK_WHO, let_in, sign_in_form
from server.web.visitor import VISIT, TheVisitor, Visitor, set_cookie, site_url

router = APIRouter()
log = logging.getLogger(__name__)

_MINUTES = 15
_TRIPS_A_MINUTE = 600  # from one address, which a whole class may share


class _Trip(NamedTuple):
    attempt: Attempt
    browser: str
    """Its visit cookie, so that nobody can have another's browser finish their own sign-in."""
    wanted: str


class Trips:
    """The browsers that are at the provider, by `state`. Only the event loop touches them."""

    def __init__(self) -> None:
        self.going: TTLCache[str, _Trip] = TTLCache(20_000, 60 * _MINUTES)
        self.throttle = Throttle(_TRIPS_A_MINUTE)


def _provider(visitor: Visitor) -> Provider:
    if visitor.arena.config.oidc_issuer is None:
        raise NotFound("this server has no campus sign-in")
    return Provider(visitor.arena.config)


def _turned_away(visitor: Visitor, wanted: str, error: Forbidden | Unavailable) -> Response:
    log.warning("a campus sign-in failed: %s", error)
    if isinstance(error, Unavailable):
        return sign_in_form(visitor, wanted, error.status, f"{error}; try again soon, and tell the staff if it lasts")
    response = sign_in_form(visitor, wanted, error.status, str(error))
    set_cookie(visitor.request, response, ASK_WHO, "yes")
    return response


@router.get("/sign-in/campus")
async def go_to_provider(visitor: TheVisitor, next: str = "") -> Response:
    request, provider = visitor.request, _provider(visitor)
    trips: Trips = request.app.state.trips
    if not trips.throttle.count(client_address(request)):
        raise TooOften("too many sign-ins from this network address; wait a minute")
    browser = request.cookies.get(VISIT) or secrets.token_hex(16)
    attempt = Attempt(f"{site_url(request)}/{CALLBACK}")
    try:
        address = await provider.address_for(attempt, prompt=ASK_WHO in request.cookies)
    except Unavailable as error:
        return _turned_away(visitor, next, error)
    trips.going[attempt.state] = _Trip(attempt, browser[:100], next[:1000])
    response = RedirectResponse(address, 303, {"Cache-Control": "no-store"})
    set_cookie(request, response, VISIT, browser)
    return response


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
    trips: Trips = request.app.state.trips
    trip = trips.going.pop(state, None)
    if trip is None or trip.browser != request.cookies.get(VISIT):
        stale = f"this sign-in was used already, began in another browser, or took over {_MINUTES} minutes"
        return _turned_away(visitor, "", Forbidden(f"{stale}; sign in again"))
    try:
        if error:
            reason = Reason(error=error, error_description=error_description)
            raise Forbidden(f"the campus sign-in didn't let you in{reason.aside}")
        account = await provider.account(trip.attempt, code, iss)
        sign_ins, domain = visitor.arena.sign_ins, visitor.arena.config.oidc_domain
        response = await let_in(
            visitor,
            lambda session: sign_ins.begin_session(session, person_of(session, account, domain).id),
            trip.wanted,
        )
    except (Forbidden, Unavailable) as refusal:
        return _turned_away(visitor, trip.wanted, refusal)
    set_cookie(request, response, ASK_WHO, None)
    return response
