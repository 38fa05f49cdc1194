"""Puts the pages on an application."""

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

from server.web import agents, sign_in, staff, standings, student
from server.web.charts import Gallery
from server.web.rendering import STATIC, error_page, local_path


def add_pages(app: FastAPI) -> None:
    app.state.gallery = Gallery()
    app.state.throttle = sign_in.Throttle()
    for module in (standings, agents, sign_in, student, staff):
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))


def error_response_for_pages(request: Request, status: int, message: str) -> Response | None:
    """None where a program is asking, which gets JSON."""
    for_programs = local_path(request).startswith(("api/", "health", "metrics", "openapi.json"))
    return None if for_programs else error_page(request, status, message)
