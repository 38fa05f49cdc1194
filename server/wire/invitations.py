"""Mailed links, and tokens for a mail merge."""

from pydantic import Field

from agent_sdk.client.wire import Request
from server.wire.reply import Reply


class InviteRequest(Request):
    logins: list[str] = Field([], description="By default, students with an unused token and no link that still works.")
    everyone: bool = Field(False, description="Without `logins`: also those who have got in, or have a link.")
    dry_run: bool = False


class Unsent(Reply):
    login: str
    reason: str


class Invited(Reply):
    invited: list[str]
    unsent: list[Unsent]


class LinkRequest(Request):
    login: str = Field(max_length=254, description="A login or an email address.")


class LinkAsked(Reply):
    message: str = Field(description="The same, whoever was named.")


class Reissued(Reply):
    login: str
    token: str | None = Field(description="Shown only this once; null in a dry run.")
    team: str | None
    name: str
    email: str
