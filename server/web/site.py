"""Puts the pages on an application."""

from urllib.parse import urlsplit

from fastapi import FastAPI, Request
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from server.course.auth.throttle import Throttle
from server.http.visibility import visibility_guard
from server.web import materials, practices, student
from server.web.charts.cache import ChartCache
from server.web.forms import pages as receipt_pages
from server.web.forms.receipts import Receipts
from server.web.rendering import STATIC
from server.web.results import agents, games, market, review, standings
from server.web.sign_in import device_tokens, invitation, lti, oidc, sessions
from server.web.staff import (
    baselines,
    course_folder,
    entrants,
    grading,
    lms,
    marking,
    overview,
    people,
    person,
    runs,
    settings,
)
from server.web.staff import materials as attaching
from server.web.visitor import visitor_of

_PUBLIC = (standings, agents, games, market, review, materials, receipt_pages, student, practices)
_SIGN_IN = (sessions, oidc, lti, invitation, device_tokens)
_STAFF = (
    overview,
    settings,
    runs,
    entrants,
    baselines,
    grading,
    marking,
    people,
    person,
    attaching,
    course_folder,
    lms,
)
ROUTERS = [module.router for module in (*_PUBLIC, *_SIGN_IN, *_STAFF)]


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


async def _is_staff(request: Request) -> bool:
    return (await visitor_of(request)).staff


def add_pages(app: FastAPI) -> None:
    app.state.chart_cache = ChartCache(app.state.arena.database)
    app.state.throttle = Throttle(sessions.FAILURES_A_MINUTE)
    app.state.trips = oidc.CampusTrips()
    app.state.launches = lti.Launches()
    app.state.receipts = Receipts()
    for router in ROUTERS:
        guards = [] if router.prefix.startswith("/staff") else [visibility_guard(_is_staff)]
        app.include_router(router, include_in_schema=False, dependencies=guards)
    app.mount("/static", StaticFiles(directory=STATIC))
    if prefix := urlsplit(app.state.arena.config.public_url or "").path.rstrip("/"):
        app.add_middleware(_UnderPrefix, prefix)
