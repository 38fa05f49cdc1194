"""Why the server refuses something. Routes and pages turn these into responses."""

from agent_sdk.core.errors import ArenaError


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


class TooOften(Refusal):
    status, code = 429, "too-often"


class Unavailable(Refusal):
    status, code = 503, "unavailable"
