"""The page for a request that failed."""

from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException

from server.failures import Failure
from server.web.rendering import local_path, page, redirect
from server.web.visitor import Visitor, visitor_of

_NO_PAGE = "there is no page at this address; check that it was copied whole"


def is_for_programs(request: Request) -> bool:
    """These get JSON."""
    return local_path(request).startswith(("api/", "health", "metrics", "openapi.json"))


def _for_people(error: Exception, failure: Failure) -> tuple[int, str]:
    """A page's only parameters are in its address, so one that is invalid names no page."""
    if isinstance(error, RequestValidationError) or (isinstance(error, HTTPException) and failure.status == 404):
        return 404, _NO_PAGE
    if failure.status == 405:
        return 405, "this address only takes a form; go back to the page that has it"
    return failure.status, failure.message


async def error_page(request: Request, error: Exception, failure: Failure) -> Response:
    if failure.status == 401:
        query = f"?{request.url.query}" if request.url.query else ""
        wanted = local_path(request) + query if request.method == "GET" else ""
        return redirect(request, f"sign-in?{urlencode({'next': wanted})}")
    try:
        visitor = await visitor_of(request)
    except SQLAlchemyError:  # which may be what this page is about
        visitor = Visitor(request, request.app.state.arena, None)
    status, message = _for_people(error, failure)
    return page(visitor, "error", status=status, code=status, message=message)
