"""Refuses a request body that is too large, before it is all read."""

import re

from fastapi import HTTPException, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from server.arena import Arena
from server.course.errors import Unauthenticated
from server.web.visitor import SESSION

USUAL_BYTES = 2_000_000
FILE_BYTES = 40_000_000

_TAKES_A_FILE = re.compile(r"/(competitions|submissions|baselines)$")


class BodyLimit:
    def __init__(self, app: ASGIApp, arena: Arena) -> None:
        self._app = app
        self._arena = arena

    async def _larger_limit(self, request: Request) -> int:
        """FastAPI reads a body before it asks who sent it, so a stranger's must be stopped here."""
        if not _TAKES_A_FILE.search(request.scope["path"]):
            return USUAL_BYTES
        token = request.headers.get("authorization", "").partition(" ")[2] or request.cookies.get(SESSION)
        try:
            await self._arena.identify(token)
        except Unauthenticated as error:
            raise HTTPException(401, str(error)) from None
        return FILE_BYTES

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] == "GET":
            return await self._app(scope, receive, send)
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        limit, received = USUAL_BYTES, 0

        async def check(size: int) -> None:
            nonlocal limit
            if size > limit and size > (limit := await self._larger_limit(Request(scope))):
                # FastAPI lets this one kind of exception through while it reads a body.
                raise HTTPException(413, f"the request is larger than the limit of {limit / 1e6:g} MB")

        async def limited() -> Message:
            nonlocal received
            await check(declared)
            message = await receive()
            received += len(message.get("body", b""))
            await check(received)
            return message

        return await self._app(scope, limited, send)
