"""Which routes and pages a TA may use. Any that needs a token refuses a TA's, unless it is marked `open_to_tas`."""

from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import Request

from server.course.auth.tokens import Caller

Handler = TypeVar("Handler", bound=Callable[..., Any])

_OPEN_TO_TAS: set[Callable[..., Any]] = set()


def open_to_tas(handler: Handler) -> Handler:
    """A TA then counts as staff there. If a part of it is only for instructors, that part calls `as_instructor`."""
    _OPEN_TO_TAS.add(handler)
    return handler


def require_permission(request: Request, caller: Caller) -> Caller:
    return caller.as_instructor() if caller.ta and request.scope["endpoint"] not in _OPEN_TO_TAS else caller


def client_address(request: Request) -> str:
    """What the rate limits count by."""
    return request.client.host if request.client else ""
