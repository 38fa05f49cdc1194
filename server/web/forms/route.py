"""Carrying a form out once, and sending the browser on to its receipt."""

import hashlib
import secrets
from collections.abc import Callable, Coroutine
from functools import partial
from html import escape
from typing import Any

from anyio import to_thread
from fastapi import Request, Response
from fastapi.routing import APIRoute
from sqlalchemy.exc import SQLAlchemyError
from starlette.datastructures import FormData

from agent_sdk.core.errors import ArenaError, field_of
from server.course.errors import Forbidden, Mistakes, Refusal, Unauthenticated
from server.http.failures import failure_of
from server.http.keep_alive import SPACES, keep_alive
from server.web.forms.form import ConfirmationNeeded, Form
from server.web.forms.receipts import FormContent, Receipt, Receipts, Rejection
from server.web.rendering import HEADERS, redirect, top
from server.web.visitor import SESSION, VISIT, checked_form, local_path, with_receipt
from server.wire.steps import without_commands

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


def _read(data: FormData) -> FormContent:
    fields, files = {}, dict[str, dict[str, bytes]]()
    for name, value in data.multi_items():
        if isinstance(value, str):
            fields[name] = value
        elif value.filename:  # a file input that was left empty has none
            files.setdefault(name, {})[value.filename] = value.file.read()
    return FormContent(fields, files)


def _sending(typed: FormContent, action: str, owner: str) -> str:
    """A key that is the same only when one copy of a form is sent again unchanged, as by a double click."""
    files = [
        (name, file, hashlib.sha256(data).digest()) for name in typed.files for file, data in typed.files[name].items()
    ]
    once = typed.fields.get("once") or secrets.token_hex(16)
    return hashlib.sha256(ascii((owner, action, once, typed.fields, files)).encode()).hexdigest()


def _with_earlier(typed: FormContent, receipts: Receipts, owner: str) -> FormContent:
    """Add what was sent before: the whole form after a confirmation, and its files after a mistake.

    A page can't fill a file field in again, so the files have to be kept here.
    """
    if "earlier" not in typed.fields:
        return typed
    receipt = receipts.find(typed.fields["earlier"], [owner])
    if receipt is None or receipt.typed is None:
        raise Refusal("the form was open for too long, and nothing was done; start again, and choose any file again")
    fields = {**receipt.typed.fields, **typed.fields} if "confirmed" in typed.fields else typed.fields
    kept = {name: files for name, files in receipt.typed.files.items() if f"drop.{name}" not in typed.fields}
    return FormContent(fields, {**kept, **typed.files})


def _failed(error: Exception) -> Rejection:
    failure, field = failure_of(error), field_of(error)
    fields = error.fields if isinstance(error, Mistakes) else {field: failure.message} if field else {}
    return Rejection(
        failure.status,
        without_commands(failure.message),
        {name: without_commands(words) for name, words in fields.items()},
        lists_fields=isinstance(error, Mistakes),
    )


async def _carry_out(handle: Handler, request: Request, typed: FormContent, receipt: Receipt, owner: str) -> None:
    receipts: Receipts = request.app.state.receipts
    try:
        typed = _with_earlier(typed, receipts, owner)
        request.state.form = Form(typed, receipt, request.app.state.arena)
        await handle(request)
    except ConfirmationNeeded:
        receipt.shown_at = "confirm"
    except (Unauthenticated, Forbidden):
        raise
    except (ArenaError, SQLAlchemyError, OSError) as error:
        receipt.failed = _failed(error)
    if receipt.failed or receipt.question:
        receipts.keep(receipt, typed)
    receipt.shown_at = receipt.shown_at or typed.fields.get("here", "")[:1000] or "done"


class FormRoute(APIRoute):
    """It wraps a route's dependencies too, since the first sending may have ended the session that the second has."""

    cookie = SESSION

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def handle_once(request: Request) -> Response:
            async with checked_form(request, self.cookie) as data:
                typed = await to_thread.run_sync(_read, data)
            action, owner = local_path(request), request.cookies[self.cookie]
            sending = await to_thread.run_sync(_sending, typed, action, owner)
            receipt, first = request.app.state.receipts.claim(sending, action, owner, request.cookies.get(VISIT, ""))

            async def outcome() -> str:
                if first:
                    try:
                        await _carry_out(handle, request, typed, receipt, owner)
                    finally:
                        receipt.ready.set()
                await receipt.ready.wait()
                if receipt.shown_at is None:
                    raise Refusal("this form was sent before, and failed; go back, reload the page and try again")
                return with_receipt(receipt.shown_at, receipt)

            def late(path: str, _: int) -> list[bytes]:
                """Redirect from inside the page, since the response has begun and its status is already sent."""
                return [f'<meta http-equiv="refresh" content="0;url={escape(top(request) + path)}">'.encode()]

            headers = HEADERS | {"Content-Type": "text/html; charset=utf-8"}
            return await keep_alive(outcome(), partial(redirect, request), SPACES, late, headers)

        return handle_once if "POST" in (self.methods or ()) else handle


class VisitFormRoute(FormRoute):
    """For forms that work before there is a session."""

    cookie = VISIT
