"""Refuses a request before its body is read, if it comes from the wrong person or is too large.

FastAPI reads and parses a body before it asks who sent it, and JSON takes thirty times its size in memory.
"""

from collections.abc import Callable, Iterator
from typing import Any

from fastapi import HTTPException, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from server.api import auth
from server.arena import Arena
from server.course_folder.sources import MAX_COURSE_BYTES
from server.http.permissions import require_permission
from server.web.visitor import SESSION

USUAL_BYTES = 200_000
LIST_BYTES = 2_000_000
FILE_BYTES = 40_000_000
_LARGER = dict.fromkeys(("exchange_turns", "import_people", "fill_column", "invite"), LIST_BYTES) | dict.fromkeys(
    ("submit", "upload", "practise", "add_baseline", "create_competition", "enter_marks", "attach_materials"),
    FILE_BYTES,
)
"""By the name of the route or form."""
_LARGER["apply_course"] = MAX_COURSE_BYTES + LIST_BYTES  # with room for the list in the zip, and for the form


def _needs(dependant: Any) -> Iterator[Callable[..., Any]]:
    for each in dependant.dependencies:
        yield each.call
        yield from _needs(each)


class BodyLimit:
    def __init__(self, app: ASGIApp, arena: Arena) -> None:
        self._app = app
        self._arena = arena

    async def _admit(self, request: Request, route: Any) -> None:
        needs = set(_needs(route.dependant))
        if auth.caller_of in needs:
            scheme, _, token = request.headers.get("authorization", "").partition(" ")
            caller = await self._arena.identify(token.strip() if scheme.lower() == "bearer" else None)
            require_permission(request, caller)
            if auth.staff_of in needs:
                caller.as_staff()

    async def _admit_large_form(self, request: Request, route: Any) -> None:
        """Check the sender of a large form before it is read.

        A small form is left to its route. If it is sent twice, the first sending may have ended the session.
        """
        if auth.caller_of not in _needs(route.dependant):
            caller = require_permission(request, await self._arena.identify_browser(request.cookies.get(SESSION)))
            if route.path.startswith("/staff"):
                caller.as_staff()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] == "GET":
            return await self._app(scope, receive, send)
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        limit, received, admitted = USUAL_BYTES, 0, False

        async def check(size: int) -> None:
            nonlocal limit
            route = scope["route"]  # routing has happened by the time that a body is asked for
            if size > limit == USUAL_BYTES and route.name in _LARGER:
                await self._admit_large_form(Request(scope), route)
                limit = _LARGER[route.name]
            if size > limit:
                raise HTTPException(413, f"the request is larger than the limit of {limit / 1e6:g} MB")

        async def limited() -> Message:
            nonlocal received, admitted
            if not admitted:
                admitted = True
                await self._admit(Request(scope), scope["route"])
                await check(declared)
            message = await receive()
            received += len(message.get("body", b""))
            await check(received)
            return message

        return await self._app(scope, limited, send)
