"""Asking a service elsewhere, such as a campus sign-in or an LMS, and saying plainly how it failed."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx
from joserfc.jwk import KeySet
from pydantic import BaseModel, ValidationError

from agent_sdk.client.http import is_loopback
from agent_sdk.core.text import one_line
from server.course.auth.signed_tokens import BadToken, usable_keys
from server.course.errors import Unavailable

M = TypeVar("M", bound=BaseModel)

FIRST_PAUSE = 1.0


class _Keys(BaseModel):
    keys: list[dict[str, Any]]


def back_off(failures: int, longest: float) -> float:
    """Seconds to wait after so many failures in a row."""
    return min(FIRST_PAUSE * 2.0 ** min(failures - 1, 20), longest)


def client_for(url: str) -> httpx.AsyncClient:
    """It has no time limit of its own, and follows no redirect."""
    return httpx.AsyncClient(timeout=None, trust_env=not is_loopback(httpx.URL(url).host))


def _words_in(document: Any) -> list[str]:
    """Each service nests its reason in another way, under one of a few names."""
    if isinstance(document, dict):
        names = ("errors", "message", "reason", "error", "error_description")
        return _words_in([document[name] for name in names if name in document])
    if isinstance(document, list):
        return [words for each in document for words in _words_in(each)]
    return [document] if isinstance(document, str) and document else []


def status_of(response: httpx.Response) -> str:
    """With the reason that the reply gives. Moodle gives that of a refused score only in the status line."""
    try:
        words = _words_in(response.json())
    except ValueError:
        words = [] if response.text.lstrip().startswith("<") else [response.text]
    return f"status {response.status_code} ({one_line(': '.join(words), 400) or one_line(response.reason_phrase, 400)})"


@dataclass(frozen=True)
class Remote:
    out_of_order: Callable[[str], Unavailable]
    """Makes the error from its cause, which calls the service "it"."""

    @asynccontextmanager
    async def waiting(self, seconds: float) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise self.out_of_order(f"it gave no answer within {seconds:g} seconds") from None
        except httpx.HTTPError as error:
            cause = one_line(str(error) or type(error).__name__, 200)
            raise self.out_of_order(f"it can't be reached ({cause})") from None

    def unexpected(self, response: httpx.Response, what: str) -> Unavailable:
        return self.out_of_order(f"asked for its {what}, it answered with {status_of(response)}")

    def read(self, model: type[M], response: httpx.Response, what: str) -> M:
        if not response.is_success:
            raise self.unexpected(response, what)
        try:
            return model.model_validate_json(response.content)
        except ValidationError as error:
            first = error.errors()[0]
            where = " ".join(map(str, first["loc"]))
            raise self.out_of_order(f"its {what} can't be read ({where}: {first['msg']})") from None

    def keys(self, response: httpx.Response) -> KeySet:
        try:
            return usable_keys(self.read(_Keys, response, "keys").keys)
        except BadToken as error:
            raise self.out_of_order(str(error)) from None
