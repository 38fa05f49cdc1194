"""The link to a course of the campus's LMS."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from pydantic import Field

from agent_sdk.client.wire import Request
from agent_sdk.core.documents.story import Cell, Section
from server.wire.people import RosterRow
from server.wire.reply import Reply
from server.wire.upkeep import Check, checks_section

ScoreStatus = Literal["arrived", "waiting", "refused"]


class NewPlatform(Request):
    """`canvas` or `moodle` fills in the issuer and the addresses that are left out."""

    client_id: str = Field(min_length=1, max_length=255)
    deployment: str = Field(min_length=1, max_length=255)
    canvas: str | None = Field(None, max_length=1000, description="The address of the campus's Canvas.")
    moodle: str | None = Field(None, max_length=1000, description="The address of the campus's Moodle.")
    issuer: str | None = Field(None, max_length=1000)
    auth_url: str | None = Field(None, max_length=1000)
    token_url: str | None = Field(None, max_length=1000)
    keys_url: str | None = Field(None, max_length=1000)


class PlatformInfo(Reply):
    issuer: str
    client_id: str
    deployment: str
    auth_url: str
    token_url: str
    keys_url: str
    site_url: str | None = Field(description="What `canvas` or `moodle` was.")


class LinkRequest(Request):
    course: str = Field(max_length=255, description="The LMS's id for it.")


class CourseInfo(Reply):
    id: str
    title: str
    teachers: list[str] = Field(description="The names of those who are known to teach it.")
    launched_at: datetime
    linked: bool


class Doubtful(Reply):
    """A learner of the LMS whom staff have to match to the roster."""

    id: str = Field(description="The LMS's id for them.")
    login: str
    name: str
    email: str
    candidates: list[str] = Field(description="The students that they may be, and who have no LMS account yet.")
    why: str


class MatchRequest(Request):
    id: str | None = Field(
        None,
        max_length=255,
        description="Their id, login, email or name in the LMS. Without it, all with one candidate.",
    )
    login: str | None = Field(None, max_length=254, description="Who they are. One that isn't on the roster is added.")


class SyncRequest(Request):
    dry_run: bool = Field(False, description="Say what would happen, and change nothing.")


class Synced(Reply):
    added: list[str]
    missing: list[str] = Field(description="Enrolled students who aren't in the LMS's course. They stay enrolled.")
    doubtful: list[Doubtful]
    rows: list[RosterRow]
    notes: list[str]
    dry_run: bool = False

    def summary(self) -> str:
        rest = f"{len(self.rows) - len(self.added)} were there already, and {len(self.doubtful)} are left for staff"
        if self.dry_run:
            return f"Would add {len(self.added)}; {rest}. Nothing was changed."
        return f"Added {len(self.added)}; {rest}."


class SendRequest(Request):
    competition: str | None = Field(None, max_length=255, description="Without it, all of them.")
    logins: list[str] = Field([], max_length=20_000, description="Only these. Empty for everyone.")
    again: bool = Field(False, description="Also those that have arrived.")
    overwrite: bool = Field(False, description="Replace grades that were entered in the LMS.")


class Delivery(Reply):
    """One student's released grade, on its way to the LMS."""

    competition: str
    login: str
    points: float
    status: ScoreStatus
    reason: str | None


def tally(deliveries: list[Delivery]) -> str:
    counts = Counter(each.status for each in deliveries)
    return f"{counts['arrived']} arrived, {counts['waiting']} waiting, {counts['refused']} refused"


class LmsState(Reply):
    platform: PlatformInfo | None
    courses: list[CourseInfo] = Field(description="Those that have launched this server.")
    doubtful: list[Doubtful]
    enrolled_teachers: list[str] = Field(description="Students here who have turned out to teach the course.")
    paused: bool = Field(description="Whether the course came from a backup, and sends nothing yet.")
    grades: list[Delivery]
    checks: list[Check] = Field([], description="What was tried against the LMS just now.")

    @property
    def linked(self) -> CourseInfo | None:
        return next((each for each in self.courses if each.linked), None)

    def sections(self) -> Iterator[Section]:
        yield checks_section("", self.checks)
        if self.courses:
            rows: list[list[Cell]] = [
                [it.id, it.title, ", ".join(it.teachers), "linked" if it.linked else ""] for it in self.courses
            ]
            yield Section("Courses that have launched this server", ["Id", "Title", "Teachers", ""], rows)
        if self.doubtful:
            rows = [[it.id, it.name, it.login or it.email, it.why] for it in self.doubtful]
            note = "`arena admin lms match ID LOGIN` says who one is, and `--all` takes each one's only candidate."
            yield Section("Learners to match", ["Id", "Name", "Login", "Why"], rows, [note])
        if rows := [[it.competition, it.login, it.status, it.reason] for it in self.grades if it.status != "arrived"]:
            yield Section("Grades that haven't arrived", ["Competition", "Login", "Status", "Why"], rows)
