"""Templates into responses. Every link is relative, so the pages work under any path prefix."""

import hashlib
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from agent_sdk.core.documents.story import format_cell
from agent_sdk.core.text import count
from agent_sdk.games.registry import game_argument
from server.course.competitions import kind_or_default
from server.course.tokens import Caller
from server.web.visitor import Visitor

STATIC = Path(__file__).with_name("static")

_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'"
)
_COMMON = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store"}
HEADERS = _COMMON | {"Content-Security-Policy": f"{_POLICY}; frame-ancestors 'none'"}
EMBEDDABLE = _COMMON | {"Content-Security-Policy": _POLICY}


def _time(moment: datetime | None, zone: str = "UTC") -> str:
    if moment is None:
        return "-"
    local = moment.astimezone(ZoneInfo(zone))
    return f"{local:%a} {local.day} {local:%b %H:%M %Z}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"cell": format_cell, "time": _time, "counted": count, "signed": "{:+z,.2f}".format}
    stamp = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(STATIC.iterdir()))).hexdigest()[:8]
    templates.globals |= {"stamp": stamp, "kind_named": kind_or_default, "game_argument": game_argument}
    return templates


def local_path(request: Request) -> str:
    """The request's path below the site's top, with no leading slash."""
    path: str = request.scope["path"]
    prefix = request.scope.get("root_path", "")
    return path.removeprefix(f"{prefix}/") if path.startswith(f"{prefix}/") else path.removeprefix("/")


def top(request: Request) -> str:
    return "../" * local_path(request).count("/") or "./"


def site_url(visitor: Visitor) -> str:
    """What students pass to `arena login`."""
    request = visitor.request
    guessed = (
        f"{request.scope['scheme']}://{request.headers.get('host', '')}{request.headers.get('x-forwarded-prefix', '')}"
    )
    return (visitor.arena.config.public_url or guessed).rstrip("/")


def render(request: Request, caller: Caller | None, template: str, **context: Any) -> bytes:
    page = (
        _templates().get_template(f"{template}.html").render({"error": None} | context, top=top(request), caller=caller)
    )
    return page.encode(errors="replace")


def page(visitor: Visitor, template: str, *, status: int = 200, **context: Any) -> Response:
    own = {"form_key": visitor.form_key, "site": site_url(visitor)}
    return HTMLResponse(render(visitor.request, visitor.caller, template, **own | context), status, HEADERS)


def redirect(request: Request, path: str) -> Response:
    return RedirectResponse(top(request) + path, 303)


def download(text: str, filename: str) -> Response:
    headers = HEADERS | {"Content-Disposition": f'attachment; filename="{filename}"'}
    return Response(text.encode("utf-8-sig"), media_type="text/csv", headers=headers)


def error_page(request: Request, status: int, message: str) -> Response:
    if status == 401:
        query = f"?{request.url.query}" if request.url.query else ""
        wanted = local_path(request) + query if request.method == "GET" else ""
        return redirect(request, f"sign-in?{urlencode({'next': wanted})}")
    return HTMLResponse(render(request, None, "error", status=status, message=message), status, HEADERS)
