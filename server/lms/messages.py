"""What the LMS says in a launch and in its roster, in our own terms."""

import html
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from agent_sdk.core.text import one_line

_CORE = "https://purl.imsglobal.org/spec/lti/claim/"
_GRADES = "https://purl.imsglobal.org/spec/lti-ags/"
_ROSTER = "https://purl.imsglobal.org/spec/lti-nrps/"
_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
_TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
_TEACHING = {"Instructor", "TeachingAssistant", "ContentDeveloper", "Administrator", "Manager"}

ROSTER_SCOPE = f"{_ROSTER}scope/contextmembership.readonly"
COLUMNS_SCOPE = f"{_GRADES}scope/lineitem"
SCORES_SCOPE = f"{_GRADES}scope/score"
RESULTS_SCOPE = f"{_GRADES}scope/result.readonly"

LOGIN_FIELD = "canvas_user_login_id"
"""The custom field that Canvas is set up to fill with the login."""

Role = Literal["learner", "teacher", "other"]


def _text(value: Any) -> str:
    """A variable that Canvas can't fill in comes as its own name, and Moodle escapes its rosters for HTML."""
    return "" if not isinstance(value, str) or value.startswith("$") else one_line(html.unescape(value), 254)


Text = Annotated[str, BeforeValidator(_text)]
LmsId = Annotated[str, Field(min_length=1, max_length=255, pattern=r"^[ -~]+$")]


class Message(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Logins(Message):
    """Only what the LMS's administrators set. A student can change their email, and in Moodle their ID number."""

    canvas: Text = Field("", alias=LOGIN_FIELD)
    moodle: Text = Field("", alias="user_username")


@dataclass(frozen=True)
class User:
    id: str
    role: Role
    login: str
    """Empty if the LMS doesn't share it."""
    name: str
    email: str


class _Personal(Message):
    roles: list[str] = []
    name: Text = ""
    given_name: Text = ""
    family_name: Text = ""
    email: Text = ""

    @property
    def role(self) -> Role:
        """In this course. Roles on campus count for nothing, since a student here may teach elsewhere."""
        here = {
            role.removeprefix(_MEMBERSHIP).lstrip("#/").partition("#")[0]
            for role in self.roles
            if role.startswith(_MEMBERSHIP) or ":" not in role
        }
        if here & _TEACHING:
            return "teacher"
        return "learner" if "Learner" in here and _TEST_USER not in self.roles else "other"

    def _as_user(self, lms_id: str, login: str) -> User:
        return User(lms_id, self.role, login, self.name or f"{self.given_name} {self.family_name}".strip(), self.email)


class _MemberMessage(Message):
    custom: _Logins = Field(_Logins(), alias=f"{_CORE}custom")


class Member(_Personal):
    user_id: LmsId
    status: str = "Active"
    ext_user_username: Text = ""
    message: list[_MemberMessage] = []

    @property
    def user(self) -> User:
        return self._as_user(self.user_id, self.message[0].custom.canvas if self.message else self.ext_user_username)


class Services(Message):
    """Where a course's roster and gradebook are."""

    roster_url: str | None = None
    roster_query: dict[str, str] = {}
    columns_url: str | None = None
    scopes: list[str] = []


class _Context(Message):
    id: LmsId
    title: Text = ""
    label: Text = ""


class _Gradebook(Message):
    lineitems: str | None = None
    scope: list[str] = []


class _Roster(Message):
    context_memberships_url: str | None = None


class _Product(Message):
    product_family_code: Text = ""


class Launch(_Personal):
    sub: LmsId
    kind: Literal["LtiResourceLinkRequest"] = Field(alias=f"{_CORE}message_type")
    version: Literal["1.3.0"] = Field(alias=f"{_CORE}version")
    deployment: str = Field(alias=f"{_CORE}deployment_id")
    roles: list[str] = Field(alias=f"{_CORE}roles")
    course: _Context = Field(alias=f"{_CORE}context")
    custom: _Logins = Field(_Logins(), alias=f"{_CORE}custom")
    ext: _Logins = Field(_Logins(), alias=f"{_CORE}ext")
    product: _Product = Field(_Product(), alias=f"{_CORE}tool_platform")
    gradebook: _Gradebook = Field(_Gradebook(), alias=f"{_GRADES}claim/endpoint")
    roster: _Roster = Field(_Roster(), alias=f"{_ROSTER}claim/namesroleservice")

    @field_validator("custom", "ext", mode="before")
    @classmethod
    def _empty(cls, given: Any) -> Any:
        return given or {}  # PHP writes an empty object as []

    @property
    def user(self) -> User:
        return self._as_user(self.sub, self.ext.moodle or self.custom.canvas)

    @property
    def services(self) -> Services:
        # Canvas gives custom fields, and so the login, only for a link. A course is its own link in the navigation.
        return Services(
            roster_url=self.roster.context_memberships_url,
            roster_query={"rlid": self.course.id} if self.product.product_family_code == "canvas" else {},
            columns_url=self.gradebook.lineitems,
            scopes=self.gradebook.scope,
        )
