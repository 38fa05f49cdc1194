"""Students, staff, their tokens and the roster."""

from pydantic import Field

from agent_sdk.client.wire import Request
from server.wire.reply import Reply


class Me(Reply):
    login: str
    staff: bool
    id: str | None = Field(description="The entrant's id in the standings.")


class NewPerson(Request):
    login: str
    real_name: str = ""
    team: str | None = Field(None, description="People of one team share one entrant.")
    staff: bool = False
    bot: bool = Field(False, description="Mark the entrant as a house bot in the standings.")


class PersonChange(Request):
    team: str | None = Field(None, description="Join a team, or leave one with null. Submissions don't move along.")
    withdrawn: bool | None = Field(None, description="For the whole entrant: it can't enter, and plays in no new run.")


class Issued(Reply):
    login: str
    token: str = Field(description="Shown only this once.")
    team: str | None = None


class PersonInfo(Reply):
    login: str
    real_name: str
    staff: bool
    id: str | None = Field(description="The entrant's id in the standings.")
    team: str | None
    withdrawn: bool
    has_token: bool


class RosterFile(Request):
    text: str
    filename: str = "roster"


class Imported(Reply):
    entrants: list[Issued] = Field(description="Those who are new.")
    existing: int
    notes: list[str] = Field(description="Rows that were passed over, and why.")
