"""The server's health, its log of staff actions, and its jobs."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from agent_sdk.client.wire import Request
from agent_sdk.core.documents.story import Section
from server.wire.reply import Reply

JobKind = Literal["backup", "prune", "erase", "delete"]
JobStatus = Literal["queued", "running", "finished", "failed"]


class Health(Reply):
    ok: bool
    database: str = Field(description="`ok`, or what is wrong.")
    schedule: str = Field(description="`ok`, or what is wrong.")


class LoggedAction(Reply):
    at: datetime
    login: str
    action: str


class JobInfo(Reply):
    id: int
    kind: JobKind
    login: str = Field(description="Who started it.")
    action: str
    status: JobStatus
    note: str | None = Field(description="Why it failed, or what an erasure or a deletion had to leave.")
    created_at: datetime
    ended_at: datetime | None

    def failure(self) -> str:
        return f"job {self.id} failed: {self.note}. Ask for the same step to try again"

    def status_text(self) -> str:
        if self.note is None:
            return self.status
        return f"failed: {self.note}" if self.status == "failed" else f"finished, but left {self.note}"


class JobReply(Reply):
    job: int | None = Field(None, description="Only with status 202: the job, which is still going.")

    def catch_up(self, job: JobInfo) -> None:
        if job.status == "finished":
            self.job = None


class PruneRequest(Request):
    older_than_days: float = Field(ge=0, le=36_500)
    competition: str | None = None
    dry_run: bool = False


class Pruned(JobReply):
    runs: int
    games: int


class Removal(JobReply):
    """What removing a person or a competition does, in words."""

    goes: list[str]
    stays: list[str]

    def catch_up(self, job: JobInfo) -> None:
        super().catch_up(job)
        if job.note:
            self.stays.append(job.note)


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str = ""
    warning: bool = False
    """It passes, but staff should read it."""


def checks_section(title: str, checks: list[Check]) -> Section:
    rows = [["warning" if it.warning else "ok" if it.ok else "FAILED", it.name, it.detail] for it in checks]
    return Section(title, ["", "Check", ""], rows)
