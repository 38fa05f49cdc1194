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
    email: str = ""
    section: str = ""
    team: str | None = Field(None, description="People of one team share one entrant.")
    staff: bool = False
    bot: bool = Field(False, description="Mark the entrant as a house bot in the standings.")


class PersonChange(Request):
    team: str | None = Field(None, description="Join a team, or leave one with null. Submissions don't move along.")
    competition: str | None = Field(None, description="Where the team holds. Without it, the default is set.")
    withdrawn: bool | None = Field(
        None, description="For their whole teams: these can't enter, and play in no new run."
    )
    alone: bool = Field(False, description="Withdraw only this person, and let their teams play on.")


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
    email: str = ""
    section: str = ""
    teams: dict[str, str | None] = Field({}, description="By competition, where it isn't the default; null for none.")


class PersonChanged(PersonInfo):
    affected: list[str] = Field([], description="Teammates who were withdrawn or reinstated along with them.")
    notes: list[str] = Field([], description="What the move left as it was.")


class Orphan(Reply):
    """Submissions whose entrant has no member left in their competition."""

    competition: str
    id: str = Field(description="Staff can give it in place of a login or a team's name.")
    team: str | None
    logins: list[str] = Field(description="Whose it was, if that is known.")
    versions: int


class RosterFile(Request):
    text: str
    filename: str = "roster"


class Imported(Reply):
    entrants: list[Issued] = Field(description="Those who are new.")
    existing: int
    notes: list[str] = Field(description="Rows that were passed over, and why.")
