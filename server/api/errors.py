"""The one JSON shape of errors."""

from typing import Any

from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from agent_sdk.core.text import printable
from server.http.failures import Failure
from server.wire.steps import Preview


class Cause(BaseModel):
    code: str = Field(description="A word for programs, such as `not-found`.")
    message: str = Field(description="What was wrong and what to do.")
    preview: Preview | None = Field(None, description="With the code `unconfirmed`: what the step would do.")


class Error(BaseModel):
    error: Cause


RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Error, "description": "The request was refused."},
    503: {"model": Error, "description": "The database or the workers are out of reach; try again."},
}


def error_response(failure: Failure) -> JSONResponse:
    cause: dict[str, Any] = {"code": failure.code, "message": printable(failure.message)}
    if failure.preview:
        cause["preview"] = failure.preview.model_dump(mode="json")
    return JSONResponse({"error": cause}, failure.status, failure.headers)
