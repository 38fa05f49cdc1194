"""Browsers that were sent elsewhere to sign in, and have yet to come back."""

import hashlib
import secrets
from typing import Generic, NamedTuple, TypeVar

from cachetools import TTLCache
from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from server.course.auth.throttle import Throttle
from server.course.errors import Forbidden, TooOften
from server.http.permissions import client_address
from server.web.visitor import set_cookie

T = TypeVar("T")

_MINUTES = 15
_A_MINUTE = 600  # from one address, which a whole class may share


class Trip(NamedTuple, Generic[T]):
    kept: T
    browser: str
    """The secret in its cookie, so that nobody can have another's browser finish their own sign-in."""

    @property
    def cookie(self) -> str:
        """Each trip has its own, since a request from another site brings none that could be used again."""
        return f"arena_trip_{hashlib.sha256(self.browser.encode()).hexdigest()[:8]}"


def _stale() -> Forbidden:
    stale = f"this sign-in was used already, began in another browser, or took over {_MINUTES} minutes"
    return Forbidden(f"{stale}; sign in again")


class Trips(Generic[T]):
    """By a random key, such as OAuth's `state`, which serves once. Only the event loop touches them."""

    def __init__(self) -> None:
        self.going: TTLCache[str, Trip[T]] = TTLCache(20_000, 60 * _MINUTES)
        self._throttle = Throttle(_A_MINUTE)

    def count(self, request: Request) -> None:
        if not self._throttle.count(client_address(request)):
            raise TooOften("too many sign-ins from this network address; wait a minute")

    def begin(self, request: Request, key: str, kept: T, address: str) -> Response:
        trip = self.going[key] = Trip(kept, secrets.token_hex(16))
        response = RedirectResponse(address, 303, {"Cache-Control": "no-store"})
        set_cookie(request, response, trip.cookie, trip.browser, 60 * _MINUTES)
        return response

    def take(self, key: str) -> Trip[T]:
        """Whoever asks. A form that another site posts brings no cookie to check."""
        if trip := self.going.pop(key, None):
            return trip
        raise _stale()

    def end(self, request: Request, key: str) -> Trip[T]:
        trip = self.take(key)
        if request.cookies.get(trip.cookie) != trip.browser:
            raise _stale()
        return trip
