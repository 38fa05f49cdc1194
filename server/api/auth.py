"""What routes depend on: the server's parts, and who is calling."""

import re
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from agent_sdk.client.wire import API_HEADER, API_VERSION
from server.arena import Arena
from server.course.auth.tokens import Caller
from server.course.competitions import get_competition
from server.course.errors import Outdated, Unauthenticated
from server.course.steps import Done, Step
from server.course.teams import entrant_meant
from server.http.permissions import require_permission

_bearer = HTTPBearer(auto_error=False, description="An entrant's or a staff token.")


def arena_of(request: Request) -> Arena:
    arena: Arena = request.app.state.arena
    return arena


# These are async so that FastAPI doesn't spend a thread on each.
async def _arena(request: Request) -> Arena:
    return arena_of(request)


async def current_client(request: Request) -> None:
    """Our own commands say which routes they were written for. Other programs are left to their authors."""
    given = request.headers.get(API_HEADER, "")
    if given.isdecimal() and len(given) < 9 and int(given) < API_VERSION:
        raise Outdated("your adx-arena is too old for this server; upgrade it as you installed it, with pip --upgrade")


async def _notes_on_dates(request: Request) -> list[str]:
    """Commands before 1.2.0 say that a date alone means 00:00. They send nothing that sets them apart from a script."""
    if API_HEADER in request.headers or not re.search(rb'"(deadline|until)": ?"[\d-]{10}"', await request.body()):
        return []
    return ["A date alone includes its whole day. If your `arena` says otherwise, it is too old: upgrade it with pip."]


NotesOnDates = Annotated[list[str], Depends(_notes_on_dates)]


async def caller_of(
    request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Caller:
    return await arena_of(request).identify(given.credentials if given else None)


async def _admitted(request: Request, caller: Annotated[Caller, Depends(caller_of)]) -> Caller:
    return require_permission(request, caller)


TheArena = Annotated[Arena, Depends(_arena)]
Anyone = Annotated[Caller, Depends(_admitted)]
"""Anyone with a token, but a TA only where the route is `open_to_tas`. All that follows builds on it."""


async def _caller_if_any(request: Request) -> Caller | None:
    """For a route that needs no token, where a wrong one is as good as none."""
    try:
        return await caller_of(request, await _bearer(request))
    except Unauthenticated:
        return None


async def is_staff(request: Request) -> bool:
    caller = await _caller_if_any(request)
    return caller is not None and caller.staff


CallerIfAny = Annotated[Caller | None, Depends(_caller_if_any)]
IsStaff = Annotated[bool, Depends(is_staff)]


async def staff_of(caller: Anyone) -> Caller:
    return caller.as_staff()


async def _entrant(name: str, caller: Anyone) -> int:
    return caller.entrant_in(name)


Staff = Annotated[Caller, Depends(staff_of)]
EntrantId = Annotated[int, Depends(_entrant)]


Whose = Annotated[str | None, Query(description="For staff: whose, by a login or an entrant's id.")]


def _acting_for(name: str, caller: Anyone, arena: TheArena, login: Whose = None) -> int:
    with arena.database.read() as session:
        return entrant_meant(session, caller, get_competition(session, name), login).id


ActingFor = Annotated[int, Depends(_acting_for)]
"""The caller's own entrant, or the one that staff name."""


@dataclass(frozen=True)
class _StaffSteps:
    caller: Staff
    arena: TheArena
    confirmed: Annotated[
        str | None,
        Query(description="Do it only if this is the `digest` of its preview; else the refusal holds the preview."),
    ] = None

    def carry_out(self, step: Step[Done]) -> Done:
        return self.arena.carry_out(self.caller, step, self.confirmed)


StaffSteps = Annotated[_StaffSteps, Depends()]
