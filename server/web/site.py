"""Puts the pages on an application."""

from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from server.web import agents, invitation, sign_in, staff, standings, student
from server.web.charts import Gallery
from server.web.rendering import STATIC, error_page, local_path


class _UnderPrefix:
    """Makes a request look the same whether or not a proxy has stripped the prefix, as the static files need."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app = app
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            if scope["path"] == self._prefix:  # relative links need the slash
                return await RedirectResponse(f"{self._prefix}/")(scope, receive, send)
            scope["root_path"] = self._prefix
            if not scope["path"].startswith(f"{self._prefix}/"):
                scope["path"] = self._prefix + scope["path"]
        return await self._app(scope, receive, send)


def add_pages(app: FastAPI) -> None:
    app.state.gallery = Gallery(app.state.arena.database)
    app.state.throttle = sign_in.Throttle()
    for module in (standings, agents, sign_in, invitation, student, staff):
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    if prefix := urlsplit(app.state.arena.config.public_url or "").path.rstrip("/"):
        app.add_middleware(_UnderPrefix, prefix)


def error_response_for_pages(request: Request, status: int, message: str) -> Response | None:
    """None where a program is asking, which gets JSON."""
    for_programs = local_path(request).startswith(("api/", "health", "metrics", "openapi.json"))
    return None if for_programs else error_page(request, status, message)
