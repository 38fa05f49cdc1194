"""The addresses that the LMS knows this server by, and signing in through a launch.

The LMS posts a launch from its own site, so no Lax cookie comes with it. The launch is checked there, and the browser
is checked one redirect later. In a frame a browser may keep no cookie at all, so the launch moves to a window first.
"""

import logging
import secrets
from collections.abc import Awaitable, Callable
from functools import wraps
from urllib.parse import urlencode

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from sqlalchemy.orm import Session

from agent_sdk.core.text import one_line
from server.arena import Arena
from server.course.auth.sign_ins import check_admitted
from server.course.errors import Forbidden, Refusal
from server.lms.keys import own_key
from server.lms.launching import NotAStudent, address_for, note_launch, student_of, verified_launch
from server.lms.messages import Launch
from server.lms.setup import registered
from server.store.models import LmsPlatform, Person
from server.web.rendering import EMBEDDABLE, redirect, render
from server.web.sign_in.sessions import let_in
from server.web.sign_in.trips import Trip, Trips
from server.web.visitor import Visitor, set_cookie, site_url

router = APIRouter(prefix="/lti")
log = logging.getLogger(__name__)

Handler = Callable[[Request], Awaitable[Response]]


class Launches:
    def __init__(self) -> None:
        self.at_the_lms = Trips[str]()
        """Each with its nonce."""
        self.checked = Trips[Launch]()


def _page(request: Request, status: int, heading: str, message: str, link: tuple[str, str] | None = None) -> Response:
    """It may be shown in the LMS's frame, so it has no form and knows nobody."""
    return HTMLResponse(
        render(request, None, "launch", heading=heading, message=message, link=link), status, EMBEDDABLE
    )


def _with_refusals_shown(handle: Handler) -> Handler:
    @wraps(handle)
    async def handler(request: Request) -> Response:
        try:
            return await handle(request)
        except NotAStudent as error:
            return _page(
                request, error.status, "Only students come in this way", str(error), ("Sign in as staff", "staff")
            )
        except Refusal as error:
            log.warning("a launch from the LMS failed: %s", error)
            return _page(request, error.status, "You weren't signed in", str(error))

    return handler


async def _fields(request: Request) -> dict[str, str]:
    async with request.form(max_files=0) as form:
        return {name: str(value) for name, value in (*request.query_params.items(), *form.items())}


async def _platform(request: Request) -> LmsPlatform:
    arena: Arena = request.app.state.arena
    return await arena.cache.read("lms", registered)


@router.get("/jwks")
def public_keys(request: Request) -> Response:
    return JSONResponse(
        {"keys": [own_key(request.app.state.arena.database).as_dict(private=False)]}, headers=EMBEDDABLE
    )


@router.api_route("/login", methods=["GET", "POST"])
@_with_refusals_shown
async def begin_launch(request: Request) -> Response:
    launches: Launches = request.app.state.launches
    asked, state, nonce = await _fields(request), secrets.token_urlsafe(), secrets.token_urlsafe()
    address = address_for(await _platform(request), asked, f"{site_url(request)}/lti/launch", state, nonce)
    if request.headers.get("sec-fetch-dest") in ("iframe", "frame"):  # now, since the LMS's hint serves only once
        link = "Open AdX Arena", f"lti/login?{urlencode(asked)}"
        how = "It opens in a new window, and signs you in. To open it a second time, load this page again first."
        return _page(request, 200, "AdX Arena", how, link)
    launches.at_the_lms.count(request)
    return launches.at_the_lms.begin(request, state, nonce, address)


@router.api_route("/launch", methods=["GET", "POST"])
@_with_refusals_shown
async def check_launch(request: Request) -> Response:
    launches: Launches = request.app.state.launches
    database, platform, given = request.app.state.arena.database, await _platform(request), await _fields(request)
    if "error" in given:
        raise Forbidden(
            f"the LMS didn't let you in ({one_line(given.get('error_description') or given['error'], 200)})"
        )
    if request.method == "GET" or "id_token" not in given:
        raise Forbidden("this address takes an LTI 1.3 launch; click the link in your course")
    trip = launches.at_the_lms.take(given.get("state", ""))
    launch = await verified_launch(database, platform, given["id_token"], trip.kept)
    await to_thread.run_sync(note_launch, database, launch)
    launches.checked.going[code := secrets.token_urlsafe()] = Trip(launch, trip.browser)
    return redirect(request, f"lti/enter?code={code}")


@router.get("/enter")
@_with_refusals_shown
async def finish_launch(request: Request) -> Response:
    arena: Arena = request.app.state.arena
    await _platform(request)  # which may have been removed since
    trip = request.app.state.launches.checked.end(request, request.query_params.get("code", ""))
    person_id = await to_thread.run_sync(student_of, arena.database, trip.kept)
    arena.sending_grades.wake()  # theirs may have waited for their id

    def begin(session: Session) -> str:
        check_admitted(session.get(Person, person_id))
        return arena.sign_ins.begin_session(session, person_id)

    response = await let_in(Visitor(request, arena, None), begin, "")
    set_cookie(request, response, trip.cookie, None)
    return response
