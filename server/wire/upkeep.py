"""The server's health, its log of staff actions, and pruning."""

from datetime import datetime

from pydantic import Field

from agent_sdk.client.wire import Request
from server.wire.reply import Reply


class Health(Reply):
    ok: bool
    database: str = Field(description="`ok`, or what is wrong.")
    schedule: str = Field(description="`ok`, or what is wrong.")


class LoggedAction(Reply):
    at: datetime
    login: str
    action: str


class PruneRequest(Request):
    older_than_days: float = Field(ge=0, le=36_500)
    competition: str | None = None
    dry_run: bool = False


class Pruned(Reply):
    runs: int
    games: int


class Removal(Reply):
    """What removing a person or a competition does, in words."""

    goes: list[str]
    stays: list[str]
