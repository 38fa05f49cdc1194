"""A draft or an unranked run that an address names doesn't exist for anyone but staff."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import Depends, Request
from pydantic import TypeAdapter, ValidationError

from server.results.staff_only import StaffOnly

_WHOLE_NUMBER = TypeAdapter(int)


def _id_in(text: str | None) -> int | None:
    """Read as the route will read it, which takes `+7` and `7.0` for 7."""
    try:
        return _WHOLE_NUMBER.validate_python(text) if text else None
    except ValidationError:
        return None


def visibility_guard(is_staff: Callable[[Request], Awaitable[bool]]) -> Any:
    """A dependency for whole routers, so that a new route can't forget it."""

    async def hide(request: Request) -> None:
        name = request.path_params.get("name")
        run_ids = [_id_in(request.path_params.get("run_id")), _id_in(request.query_params.get("run"))]
        if name or any(run_ids):
            hidden: StaffOnly = await request.app.state.arena.cache.read("staff only", StaffOnly.read)
            if (refusal := hidden.refusal(name, run_ids)) and not await is_staff(request):
                raise refusal

    return Depends(hide)
