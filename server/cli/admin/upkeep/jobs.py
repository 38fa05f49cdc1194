"""`arena admin jobs`, and waiting for a job."""

import time
from typing import TypeVar

from agent_sdk.core.documents.story import Section
from agent_sdk.core.errors import ArenaError
from server.cli.terminal import options, output, remote
from server.wire.upkeep import JobInfo, JobReply

R = TypeVar("R", bound=JobReply)


def wait_for(api: remote.ApiClient, reply: R) -> R:
    if reply.job is not None:
        output.notice(f"This is job {reply.job}. It goes on if you stop waiting, and `arena admin jobs` shows it.")
    while reply.job is not None:
        time.sleep(1)
        job = api.get(JobInfo, f"/jobs/{reply.job}")
        if job.status == "failed":
            raise ArenaError(job.failure())
        reply.catch_up(job)
    return reply


def jobs(limit: options.HowMany = 50, as_json: options.Json = False) -> None:
    """Show the backups, prunes, erasures and deletions, and how each stands."""
    with remote.connect(staff=True) as api:
        found = api.get_list(JobInfo, "/jobs", limit=limit)
    rows = [[str(job.id), output.when(job.created_at, None), job.login, job.action, job.status_text()] for job in found]
    table = Section("", ["Job", "Started", "Who", "What", "Status"], rows)
    output.report(as_json, {"jobs": [job.document() for job in found]}, table if rows else "There are no jobs yet.")
