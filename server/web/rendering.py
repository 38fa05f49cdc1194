"""Templates into responses. Every link is relative, so the pages work under any path prefix."""

import hashlib
import re
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode
from zoneinfo import ZoneInfo

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from agent_sdk.core.documents.story import MarkdownSection, format_cell, format_signed
from agent_sdk.core.settings import typed
from agent_sdk.core.text import count
from server.course.auth.tokens import Caller
from server.course.competitions import kind_or_default
from server.course.materials.installing import install_command
from server.markup.markdown import markdown
from server.web.forms.bound import BoundForm
from server.web.how_to_enter import HowToEnter
from server.web.visitor import RECEIPT, Visitor, local_path, site_url
from server.wire.grading import points_text
from server.wire.people import ROLE_NAMES
from server.wire.steps import without_commands
from server.wire.times import how_late

STATIC = Path(__file__).with_name("static")

_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'"
)
_OPENINGS = re.compile(r"(an?|can't|choose|fill|give|no|nobody|only|run|that|the|there|they|this|too|your?)( |$)")
"""First words that are surely no file's name or login."""
_COMMON = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store"}
HEADERS = _COMMON | {"Content-Security-Policy": f"{_POLICY}; frame-ancestors 'none'"}
EMBEDDABLE = _COMMON | {"Content-Security-Policy": _POLICY}


def _time(moment: datetime | None, zone: str = "UTC") -> str:
    if moment is None:
        return "-"
    local = moment.astimezone(ZoneInfo(zone))
    return f"{local:%a} {local.day} {local:%b %H:%M %Z}"


def _sentence(message: str) -> str:
    """Errors begin in lower case, to follow `error:` in a terminal. A file's name or a login must stay as it is."""
    capitalised = message[0].upper() + message[1:] if _OPENINGS.match(message) else message
    return capitalised if message.endswith((".", "?", ")")) else f"{capitalised}."


def _points(points: float | None) -> str:
    return "-" if points is None else points_text(points)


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
    templates.filters |= {
        "cell": format_cell,
        "markdown": markdown,
        "typed": typed,
        "time": _time,
        "counted": count,
        "how_late": how_late,
        "points": _points,
        "signed": format_signed,
        "sentence": _sentence,
        "without_commands": without_commands,
    }
    templates.tests["markdown"] = lambda section: isinstance(section, MarkdownSection)
    stamp = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(STATIC.iterdir()))).hexdigest()[:8]
    templates.globals |= {
        "stamp": stamp,
        "ROLE_NAMES": ROLE_NAMES,
        "kind_named": kind_or_default,
        "BoundForm": BoundForm,
        "HowToEnter": HowToEnter,
    }
    return templates


def top(request: Request) -> str:
    return "../" * local_path(request).count("/") or "./"


def _here(request: Request) -> str:
    """The page's address below the site's top, without any receipt."""
    query = urlencode([(key, value) for key, value in request.query_params.multi_items() if key != RECEIPT])
    return quote(local_path(request)) + (f"?{query}" if query else "")


def render(request: Request, caller: Caller | None, template: str, **context: Any) -> bytes:
    usual: dict[str, Any] = {
        "error": None,
        "receipt": None,
        "top": top(request),
        "caller": caller,
        "this_page": _here(request),
        "install": install_command(request.app.state.arena.config.install),
    }
    usual["ta"] = bool(caller and caller.ta)  # in a macro, Jinja has its own meaning for `caller`
    usual["withdrawn"] = bool(caller and caller.withdrawn)
    return _templates().get_template(f"{template}.html").render(usual | context).encode(errors="replace")


def page(visitor: Visitor, template: str, *, status: int = 200, **context: Any) -> Response:
    receipt = visitor.receipt
    own = {"form_key": visitor.form_key, "site": site_url(visitor.request), "receipt": receipt}
    if receipt:
        receipt.seen = True
    if receipt and receipt.failed and status == 200:
        status = receipt.failed.status
    return HTMLResponse(render(visitor.request, visitor.caller, template, **own | context), status, HEADERS)


def redirect(request: Request, path: str) -> Response:
    return RedirectResponse(top(request) + path, 303)


def attachment_headers(filename: str) -> dict[str, str]:
    """These make the download. A link with the attribute `download` would save a sign-in or error page too."""
    plain = re.sub(r"[^A-Za-z0-9_.-]", "_", filename)
    return HEADERS | {"Content-Disposition": f'attachment; filename="{plain}"'}


def download(text: str, filename: str) -> Response:
    """With a byte order mark, without which Excel misreads accents."""
    return Response(text.encode("utf-8-sig"), media_type="text/csv", headers=attachment_headers(filename))
