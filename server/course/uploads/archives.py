"""Uploaded files, which are kept once however many versions and practices hold them."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, func, select, union
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from server.sandbox.archive import pack, unpack
from server.sandbox.layout import arrange
from server.store.models import Archive, Practice, PracticeGame, Submission, now

_HOLDERS = Submission, Practice


@dataclass(frozen=True)
class Upload:
    archive: bytes
    main: str
    arrived_at: datetime
    """What counts for the deadline, since the server may then be slow to store it."""

    @classmethod
    def read(cls, content: bytes, main: str, arrived_at: datetime | None = None) -> "Upload":
        """From a zip as anyone might make it. `main` is FILE or FILE:Class."""
        files, main = arrange(unpack(content), main)
        return cls(pack(files), main, arrived_at or now())


def store_archive(session: Session, content: bytes) -> str:
    """Returns its digest. Its row is locked, so that it can't be dropped as unused before its holder is stored."""
    digest = hashlib.sha256(content).hexdigest()
    stored = select(Archive.digest).where(Archive.digest == digest).with_for_update(read=True, key_share=True)
    if session.scalar(stored) is None:
        with suppress(IntegrityError), session.begin_nested():  # another competition may be storing the same files
            session.add(Archive(digest=digest, content=content))
    return digest


def digests_of(session: Session, entrant_ids: list[int]) -> list[str]:
    held = (select(holder.digest).where(holder.entrant_id.in_(entrant_ids)) for holder in _HOLDERS)
    return list(session.scalars(union(*held)))


def drop_unused_archives(session: Session) -> list[str]:
    """Returns their digests, so that workers can be told which copies to remove."""
    unused = select(Archive.digest).where(*(Archive.digest.not_in(select(holder.digest)) for holder in _HOLDERS))
    digests = list(session.scalars(unused.with_for_update(skip_locked=True)))
    session.execute(delete(Archive).where(Archive.digest.in_(digests)))
    return digests


def _bytes_of(session: Session, digests: list[str]) -> int:
    return session.scalar(select(func.sum(func.length(Archive.content))).where(Archive.digest.in_(digests))) or 0


def version_bytes(session: Session, entrant_id: int) -> int:
    own = select(Submission.digest).where(Submission.entrant_id == entrant_id).distinct()
    return _bytes_of(session, list(session.scalars(own)))


def stored_bytes(session: Session, entrant_id: int) -> int:
    """Of an entrant's versions and practices together."""
    games = select(func.sum(func.length(PracticeGame.view))).join(Practice).where(Practice.entrant_id == entrant_id)
    return _bytes_of(session, digests_of(session, [entrant_id])) + (session.scalar(games) or 0)
