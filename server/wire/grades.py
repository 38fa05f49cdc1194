"""Staff's reports on a run. These show logins."""

from pydantic import Field

from server.wire.reply import Reply
from server.wire.submissions import GameFeedback


class Trouble(Reply):
    logins: list[str]
    agent: str
    version: int | None
    mean: float
    faults: int
    forfeited: bool = Field(description="It timed out in a whole deal, and didn't play the later ones.")
    example: GameFeedback | None


class Troubles(Reply):
    run: int | None
    failing: list[Trouble] = Field(description="Agents with faults, most first.")
    outliers: list[Trouble] = Field(description="Agents whose losses lie far below the field.")
    missing: list[str] = Field(description="Logins with no accepted submission, or absent from a live run.")


class Grade(Reply):
    """All but the login are null for someone who wasn't in the run."""

    login: str
    agent: str | None = None
    version: int | None = None
    rank: int | None = None
    mean: float | None = None
    margin: float | None = None
    faults: int | None = None
    rank_low: int | None = None
    rank_high: int | None = None


class Gradebook(Reply):
    run: int
    entrants: list[Grade]
    columns: list[str] = Field(list(Grade.model_fields), description="The order of the CSV's columns.")
