"""Refuses a request body that is too large, before it is all read."""

import re

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

USUAL_BYTES = 2_000_000
FILE_BYTES = 40_000_000

_TAKES_A_FILE = re.compile(r"/(competitions|submissions)$")


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] == "GET":
            return await self._app(scope, receive, send)
        limit = FILE_BYTES if _TAKES_A_FILE.search(scope["path"]) else USUAL_BYTES
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        received = 0

        async def limited() -> Message:
            nonlocal received
            if declared <= limit:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            # FastAPI lets this one kind of exception through while it reads a body.
            raise HTTPException(413, f"the request is larger than the limit of {limit / 1e6:g} MB")

        return await self._app(scope, limited, send)
