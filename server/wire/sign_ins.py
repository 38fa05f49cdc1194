"""Signing a computer in with a short code."""

from datetime import datetime

from pydantic import Field

from agent_sdk.client.wire import Request
from server.wire.reply import Reply


class LoginCodeRequest(Request):
    name: str = Field("", max_length=255, description="The computer's, for its owner's list.")


class LoginCode(Reply):
    code: str = Field(description="For its owner to enter on the page `/computers`.")
    token: str = Field(description="Until then, a request with it is refused with the code `code-waiting`.")
    seconds: int = Field(description="How long the code lasts.")


class Computer(Reply):
    id: int
    name: str
    created_at: datetime
