"""Whether the disk can spare the room for ordinary runs, after what finals and uploads will need."""

import shutil
import threading
from datetime import timedelta

from cachetools import TTLCache, cached
from rich.filesize import decimal
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import ArenaError
from server.course.calendar.finals import active_finals, owed_final
from server.course.competitions import list_competitions
from server.schedule.sizing import estimate_run
from server.store.database import Database
from server.store.models import Archive, Competition, Submission, now
from server.store.queries import newest_final
from server.wire.runs import RunRequest
from server.wire.steps import by_command

LOW_DISK = "the server's disk is nearly full"

_MARGIN = 1.5
"""An estimate leaves out what agents print, and the class may yet grow."""
_UPLOADS_LIKE = timedelta(days=7)
_LEAST_FOR_UPLOADS = 500_000_000
_LEAST_FOR_JOURNAL = 24_000_000  # the largest upload passes through it
_CACHED_SECONDS = 5  # anyone may ask for /health


def _runs_to_come(session: Session, competition: Competition) -> list[RunRequest]:
    """Its next scheduled run, and its final. Staff may start a final that isn't planned."""
    will_play = not competition.closed and competition.opens != "never"
    runs = [RunRequest()] if will_play and competition.next_slot else []
    lacks_final = will_play and not newest_final(session, competition.id)
    if lacks_final or active_finals(session, competition) or owed_final(session, competition):
        runs.append(RunRequest(final=True))
    return runs


def _bytes_to_come(session: Session, competition: Competition) -> int:
    try:
        runs = _runs_to_come(session, competition)
        return sum(estimate_run(session, competition, each, set()).disk_bytes or 0 for each in runs)
    except ArenaError:  # its game can't be played, which must not stop the other schedules
        return 0


@cached(TTLCache(8, _CACHED_SECONDS), lock=threading.Lock())
def _expected_bytes(database: Database) -> tuple[int, int]:
    """Of the runs to come, going by earlier ones, and of uploads, going by the last week's."""
    with database.read() as session:
        runs = sum(_bytes_to_come(session, each) for each in list_competitions(session))
        recent = select(Submission.digest).where(Submission.submitted_at > now() - _UPLOADS_LIKE)
        uploads = session.scalar(select(func.sum(func.length(Archive.content))).where(Archive.digest.in_(recent)))
    return round(_MARGIN * runs), uploads or 0


def lack_of_room(database: Database) -> str | None:
    """Why scheduled runs are skipped, and what to do. It names no competition, since one may be a draft."""
    if database.folder is None or not database.folder.is_dir():
        return None
    disk = shutil.disk_usage(database.folder)
    runs, uploads = _expected_bytes(database)
    needed = runs + max(uploads, min(_LEAST_FOR_UPLOADS, disk.total // 10))
    skipped = f"{LOW_DISK}, so scheduled runs are skipped"
    if disk.free < needed and (room := disk.free + database.reusable_bytes()) < needed:
        return (
            f"{skipped}: it has room for {decimal(room)}, and finals, uploads and the next runs need "
            f"{decimal(needed)}. Prune old games{by_command('admin prune --older-than DAYS')}, or make room on the disk"
        )
    if disk.free + database.journal_bytes() < min(_LEAST_FOR_JOURNAL, disk.total // 20):
        return (
            f"{skipped}: only {decimal(disk.free)} is free outside the database, which is too little for its journal. "
            "Make room on the disk"
        )
    return None
