"""The write-ups in graded uploads. TAs read these, so nothing here gives any other file."""

import io
import re
import threading
import zipfile
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from cachetools import LRUCache, cached
from sqlalchemy import select
from sqlalchemy.orm import Session

from server.course.competitions import get_competition
from server.course.errors import NotFound
from server.grades.draft import Student, Version
from server.grades.facts import Facts
from server.grades.marking import on_sheet
from server.store.models import Archive
from server.wire.writeups import MEDIA_TYPES, is_writeup

Format = Literal["md", "pdf"]


class Writeup(NamedTuple):
    team: list[str]
    version: int
    format: str
    content: bytes

    @property
    def media_type(self) -> str:
        return MEDIA_TYPES[f"writeup.{self.format}"]

    @property
    def download_headers(self) -> dict[str, str]:
        """A student made the file, so a browser must save it, and never open it as one of our pages."""
        whose = re.sub(r"[^A-Za-z0-9_.-]", "_", self.team[0])
        return {
            "Content-Disposition": f'attachment; filename="writeup-{whose}.{self.format}"',
            "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }


def graded_upload(facts: Facts, student: Student) -> Version | None:
    """Their graded version. A run that staff froze at may have played one for a student who has none."""
    return student.graded_version or (facts.run.versions.get(student.login) if facts.run else None)


def _opened(session: Session, digest: str) -> zipfile.ZipFile:
    content = session.execute(select(Archive.content).where(Archive.digest == digest)).scalar_one()
    return zipfile.ZipFile(io.BytesIO(content))


@cached(LRUCache(20_000), key=lambda _, digest: digest, lock=threading.Lock())
def writeups_in(session: Session, digest: str) -> dict[str, str]:
    """By format, the path of the one that is nearest the top of the upload."""
    with _opened(session, digest) as archive:
        paths = sorted(archive.namelist(), key=lambda path: (path.count("/"), path))
    found: dict[str, str] = {}
    for path in paths:
        if is_writeup(PurePosixPath(path).name):
            found.setdefault(path.lower().rpartition(".")[2], path)
    return found


def read_writeup(session: Session, name: str, login: str, wanted: Format | None = None) -> Writeup:
    facts = Facts.read(session, get_competition(session, name))
    student = on_sheet(session, facts, login)
    if (version := graded_upload(facts, student)) is None:
        raise NotFound(f"{student.login} has no graded upload in {name}")
    paths = writeups_in(session, version.digest)
    chosen: str = wanted or ("md" if "md" in paths else "pdf")
    if chosen not in paths:
        missing = f"writeup.{wanted}" if wanted else " or ".join(MEDIA_TYPES)
        raise NotFound(f"version {version.number}, the graded upload of {student.login}, has no {missing}")
    with _opened(session, version.digest) as archive:
        return Writeup(list(student.team), version.number, chosen, archive.read(paths[chosen]))
