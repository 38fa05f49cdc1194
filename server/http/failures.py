"""What an exception means to whoever made the request, on a route or a page."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import IntegrityError, SQLAlchemyError
from starlette.exceptions import HTTPException

from agent_sdk.core.errors import ArenaError, GameError, describe_invalid
from server.course.errors import Refusal
from server.course.steps import Unconfirmed
from server.store.database import cause_of, is_outage
from server.wire.steps import Preview

logger = logging.getLogger(__name__)


HANDLED = (ArenaError, RequestValidationError, HTTPException, SQLAlchemyError, OSError, Exception)

_CODES = {400: "invalid", 401: "unauthenticated", 404: "not-found", 405: "wrong-method", 413: "too-large"}


class Failure(NamedTuple):
    status: int
    code: str
    message: str
    headers: Mapping[str, str] | None = None
    preview: Preview | None = None


def failure_of(error: Exception) -> Failure:
    match error:
        case Unconfirmed():
            return Failure(error.status, error.code, str(error), preview=error.preview)
        case Refusal():
            challenge = {"WWW-Authenticate": "Bearer"} if error.status == 401 else None
            return Failure(error.status, error.code, str(error), challenge)
        case GameError():
            logger.error("%s", error)
            return Failure(500, "game-failed", str(error))
        case ArenaError():
            return Failure(422, "invalid", str(error))
        case RequestValidationError():
            first = error.errors()[0]
            if first["type"] == "json_invalid":
                return Failure(400, "invalid", f"the body is not JSON: {first['ctx']['error']}")
            if isinstance(first.get("input"), bytes):
                return Failure(415, "invalid", "send the body as JSON, with `Content-Type: application/json`")
            return Failure(422, "invalid", describe_invalid(error.errors()))
        case HTTPException(status_code=400, __cause__=ArenaError() | SQLAlchemyError() as cause):
            return failure_of(cause)  # from the check that comes before a body is read
        # FastAPI gives one vague message for whatever else the JSON parser raises.
        case HTTPException(status_code=400, __cause__=RecursionError()):
            return Failure(400, "invalid", "the body's JSON is nested too deeply")
        case HTTPException(status_code=400, __cause__=UnicodeDecodeError()):
            return Failure(400, "invalid", "the body is not UTF-8 text")
        case HTTPException(status_code=400, __cause__=ValueError()):
            return Failure(400, "invalid", "the body holds a number with too many digits")
        case HTTPException():
            return Failure(error.status_code, _CODES.get(error.status_code, "refused"), error.detail, error.headers)
        case IntegrityError():
            logger.warning("a request broke a constraint: %s", cause_of(error), exc_info=error)
            return Failure(409, "conflict", "someone else made the same change at the same moment; try again")
        case OSError():
            logger.error("a request failed: %s", error)
            return Failure(503, "unavailable", f"the server's disk failed ({error.strerror}); try again later")
        case SQLAlchemyError() if is_outage(error):
            logger.error("a request failed in the database: %s", cause_of(error))
            return Failure(503, "unavailable", f"the database failed ({cause_of(error)}); try again later")
        case SQLAlchemyError():  # Starlette logs the other kinds itself
            logger.error("a request failed: %s", cause_of(error), exc_info=error)
    return Failure(500, "internal", "the server failed; its log has the cause")
