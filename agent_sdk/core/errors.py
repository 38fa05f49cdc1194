"""The exception tree. Every message is written for the person who will read it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any


class ArenaError(Exception):
    """The base of every error that AdX Arena raises on purpose."""

    _field: str | None = None


class UsageError(ArenaError, ValueError):
    """An argument, a setting or a file can't be used."""


class GameError(ArenaError):
    """A game's own code failed. It is never an agent's fault."""


class UnknownGame(UsageError):
    """A record or a competition names a game whose code isn't here."""


class ServerError(ArenaError):
    """The server refused a request, or could not be reached (`status` is None)."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        code: str = "unreachable",
        details: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.details = details or {}
        self.status = status
        self.code = code


class InvalidAction(UsageError):
    """An action breaks the rules. `rest` is the part of it that still counts, if any."""

    def __init__(self, message: str, *, where: str | None = None, rest: Any = None) -> None:
        super().__init__(message)
        self.where = where
        self.rest = rest


@contextmanager
def about(field: str) -> Iterator[None]:
    """Errors from the block concern this field of a request, which a form can then mark."""
    try:
        yield
    except ArenaError as error:
        error._field = error._field or field
        raise


def field_of(error: Exception) -> str | None:
    return error._field if isinstance(error, ArenaError) else None


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A "did you mean" to end a message with, or nothing."""
    close = get_close_matches(word, list(choices), n=1)
    return f" (did you mean {close[0]}?)" if close else ""


def describe_invalid(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's list of errors as one line that names each field."""
    causes = []
    for error in list(errors)[:5]:
        field = ".".join(str(part)[:40] for part in error["loc"])
        message = error["msg"].removeprefix("Value error, ")
        causes.append(f"{field}: {message}" if field else message)
    return "; ".join(causes)
