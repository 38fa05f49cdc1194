"""The page for a request that failed."""

from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException

from server.http.failures import Failure
from server.web.rendering import page, redirect
from server.web.visitor import Visitor, local_path, visitor_of

_NO_PAGE = "there is no page at this address; check that it was copied whole"


def is_for_programs(request: Request) -> bool:
    """Whether the request is one that programs make, so that its errors are JSON and not a page."""
    return local_path(request).startswith(("api/", "health", "metrics", "openapi.json"))


def _for_people(error: Exception, failure: Failure) -> tuple[int, str]:
    """A page's only parameters are in its address, so one that is invalid names no page."""
    if isinstance(error, RequestValidationError) or (isinstance(error, HTTPException) and failure.status == 404):
        return 404, _NO_PAGE
    if failure.status == 405:
        return 405, "this address only takes a form; go back to the page that has it"
    return failure.status, failure.message


def _is_upload(request: Request) -> bool:
    return getattr(request.scope.get("route"), "name", "") in ("upload", "practise", "add_baseline")


def _to_sign_in(request: Request) -> Response:
    if request.method == "GET":
        query = {"next": local_path(request) + (f"?{request.url.query}" if request.url.query else "")}
    elif _is_upload(request):
        query = {"next": f"me/{request.path_params['name']}", "unsent": "upload"}
    else:
        query = {} if local_path(request) == "sign-out" else {"unsent": "form"}
    return redirect(request, f"sign-in?{urlencode(query)}")


async def error_page(request: Request, error: Exception, failure: Failure) -> Response:
    if failure.status == 401:
        return _to_sign_in(request)
    try:
        visitor = await visitor_of(request)
    except SQLAlchemyError:  # which may be what this page is about
        visitor = Visitor(request, request.app.state.arena, None)
    status, message = _for_people(error, failure)
    unsent = _is_upload(request) and status in (403, 413)
    return page(visitor, "error", status=status, code=status, message=message, unsent=unsent)
