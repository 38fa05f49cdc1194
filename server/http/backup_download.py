"""Sending a backup, from a route or a page."""

import os
from collections.abc import Iterator, Mapping

from anyio import to_thread
from fastapi import Response
from fastapi.responses import StreamingResponse

from server.arena import Arena
from server.course.errors import Unavailable
from server.http.keep_alive import keep_alive

SQLITE = "application/vnd.sqlite3"
# The format's name, 4096-byte pages, a rollback journal, and four constants: https://sqlite.org/fileformat2.html
_SQLITE_START = b"SQLite format 3\0\x10\x00\x01\x01\x00\x40\x20\x20"


async def backup_file(arena: Arena, job_id: int, headers: Mapping[str, str]) -> Response:
    """Wait for the job, and send its file."""
    jobs, headers = arena.jobs, {**headers, "Content-Type": SQLITE}

    async def finished() -> int:
        """The file's size."""
        while (await to_thread.run_sync(jobs.wait, job_id)).status != "finished":
            if jobs.stopping.is_set():
                raise Unavailable(f"the server is stopping; job {job_id} goes on when it is back")
        with await to_thread.run_sync(jobs.backups.read, job_id) as file:
            return os.fstat(file.fileno()).st_size

    def chunks(sent: int) -> Iterator[bytes]:
        # It opens the file itself, since it never starts if the client has gone.
        with jobs.backups.read(job_id) as file:
            if file.read(sent) != _SQLITE_START[:sent]:
                raise ValueError("this build of SQLite begins its files otherwise; take the backup with --data")
            yield from iter(lambda: file.read(1 << 20), b"")
        jobs.backups.mark_downloaded(job_id)

    def in_time(size: int) -> Response:
        return StreamingResponse(chunks(0), headers={**headers, "Content-Length": str(size)})

    return await keep_alive(finished(), in_time, _SQLITE_START, lambda _, sent: chunks(sent), headers)
