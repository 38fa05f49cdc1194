"""Students, staff, their tokens and the roster."""

from typing import Literal, Self

from pydantic import Field, model_validator

from agent_sdk.client.wire import Request
from server.wire.reply import Reply

Role = Literal["instructor", "ta"]
ROLE_NAMES: dict[Role, str] = {"instructor": "instructor", "ta": "TA"}
"""As a sentence has them."""


TA_POWERS = (
    "see entrants' faults and games, enter marks, read write-ups, give extensions, reset students' tokens without "
    "seeing them, and start ordinary runs; marks aside, a step that would change draft grades or make a final due "
    "is refused"
)


def role_of(*, staff: bool, ta: bool) -> Role | None:
    if not staff:
        return None
    return "ta" if ta else "instructor"


class Me(Reply):
    api: int = Field(description="The version of the server's routes.")
    login: str
    staff: bool
    role: Role | None = Field(None, description="Null for a student.")
    id: str | None = Field(description="The entrant's id in the standings.")


class NewPerson(Request):
    login: str
    real_name: str = ""
    email: str = ""
    section: str = ""
    team: str | None = Field(None, description="Their team on the roster.")
    staff: bool = False
    role: Role | None = Field(None, description="With `staff`. By default, staff are instructors.")
    bot: bool = Field(False, description="Mark the entrant as a house bot in the standings.")

    @model_validator(mode="after")
    def _only_staff_have_roles(self) -> Self:
        if self.role and not self.staff:
            raise ValueError("only staff have a role; set `staff` too")
        return self


class RoleChange(Request):
    role: Role


class AddressChange(Request):
    email: str = Field(max_length=254)


class PersonChange(Request):
    team: str | None = Field(None, description="Join a team, or leave one with null. Submissions don't move along.")
    competition: str | None = Field(None, description="Where the team holds. Without it, it is set on the roster.")
    withdrawn: bool | None = Field(None, description="Who is withdrawn can't enter, and plays in no new run.")
    alone: bool = Field(True, description="If false, `withdrawn` holds for all their teammates too.")


TOKEN_COLUMNS = ("login", "token", "team", "name", "email")
"""Of the token file, which serves a mail merge."""


class Issued(Reply):
    login: str
    token: str = Field(description="Shown only this once.")
    team: str | None = None
    name: str = ""
    email: str = ""


class Reset(Reply):
    login: str
    token: str | None = Field(description="Shown only this once, and only to an instructor. Null for a TA.")
    team: str | None = None
    name: str = ""
    email: str = ""
    mailed: bool = Field(False, description="Whether a link to a new token is queued for them, as after a TA's reset.")
    notes: list[str] = Field([], description="After a TA's reset: how the student gets back in.")


class Added(Issued):
    notes: list[str] = Field([], description="The competitions that their team doesn't reach.")


class PersonInfo(Reply):
    login: str
    real_name: str
    staff: bool
    role: Role | None = Field(None, description="Null for a student.")
    id: str | None = Field(description="Their id in the standings of a competition that has the roster's teams.")
    team: str | None = Field(description="On the roster.")
    withdrawn: bool
    has_token: bool
    campus: bool = Field(False, description="Whether a campus account is linked to them.")
    email: str = ""
    section: str = ""
    teams: dict[str, str | None] = Field({}, description="By competition, where it isn't `team`; null for none.")
    ids: dict[str, str] = Field({}, description="Their id in each competition's standings.")


class PersonChanged(PersonInfo):
    affected: list[str] = Field([], description="Teammates who were withdrawn or reinstated along with them.")
    notes: list[str] = Field([], description="Whom it touched, and what it left alone.")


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
    competition: str | None = Field(None, description="Where the file's teams hold. Without it, on the roster.")
    teams_from: str | None = Field(None, description="The heading of the column that names the teams.")
    dry_run: bool = Field(False, description="Say what would happen, and change nothing.")


ROSTER_COLUMNS = ("Login", "Name", "Email", "Section", "Team", "Change")


class RosterRow(Reply):
    """A student, as read from the file."""

    login: str
    name: str
    email: str
    section: str
    team: str | None
    change: Literal["added", "moved", "updated", "none"] = Field(
        "none", description="`moved` is to another team; `updated` is a new name, email or section."
    )


class Imported(Reply):
    entrants: list[Issued] = Field(description="Those who are new. A dry run makes no tokens, and has none.")
    existing: int
    notes: list[str] = Field(description="All that staff should check, such as rows that were passed over.")
    rows: list[RosterRow] = Field([], description="The table that was read.")
    missing: list[str] = Field([], description="Enrolled students whom the file lacks. They stay enrolled.")
    dry_run: bool = False

    def summary(self) -> str:
        if self.dry_run:
            return (
                f"Would add {len(self.rows) - self.existing}; {self.existing} are there already. Nothing was changed."
            )
        return f"Added {len(self.entrants)}; {self.existing} were there already."
