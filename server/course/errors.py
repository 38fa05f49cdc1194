"""Why the server refuses something. Routes and pages turn these into responses."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from agent_sdk.core.errors import ArenaError, GameError, UsageError, about, field_of


class Refusal(ArenaError):
    status = 409
    code = "conflict"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class Unauthenticated(Refusal):
    status, code = 401, "unauthenticated"


class Forbidden(Refusal):
    status, code = 403, "forbidden"


class NotFound(Refusal):
    status, code = 404, "not-found"


class TooLarge(Refusal):
    status, code = 413, "too-large"


class Outdated(Refusal):
    status, code = 426, "upgrade"


class TooOften(Refusal):
    status, code = 429, "too-often"


class Unavailable(Refusal):
    status, code = 503, "unavailable"


class Mistakes(UsageError):
    """What is wrong with a request, by field. A mistake that concerns no single field is under the empty name."""

    def __init__(self, fields: Mapping[str, str]) -> None:
        super().__init__("; ".join(f"{name}: {words}" if name else words for name, words in fields.items()))
        self.fields = fields


class Checks:
    """Gathers what is wrong with a request, so that all of it can be told at once."""

    def __init__(self) -> None:
        self._errors: list[ArenaError] = []

    @contextmanager
    def field(self, name: str = "") -> Iterator[None]:
        """A mistake ends the block, and is kept for `finish`."""
        try:
            with about(name):
                yield
        except (GameError, Unauthenticated, Forbidden):
            raise
        except ArenaError as error:
            self.add(error)

    def add(self, error: ArenaError) -> None:
        self._errors.append(error)

    @property
    def failed(self) -> bool:
        return bool(self._errors)

    def finish(self) -> None:
        """Raises what was found. A field keeps its first mistake, since later ones may only follow from it."""
        if len(self._errors) == 1:
            raise self._errors[0]
        fields: dict[str, str] = {}
        for error in self._errors:
            found = error.fields if isinstance(error, Mistakes) else {field_of(error) or "": str(error)}
            fields |= {name: words for name, words in found.items() if name not in fields}
        if fields:
            raise Mistakes(fields)
