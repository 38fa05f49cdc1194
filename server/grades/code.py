"""Checking entrants' code for copies, and laying it out for other checkers. Baselines are never laid out."""

import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk import Agent
from server.course.competitions import get_competition
from server.course.errors import Refusal
from server.course.teams import members
from server.course.uploads.baselines import accepted_baselines
from server.course.uploads.versions import graded_versions
from server.grades.likeness import Essence, Program
from server.grades.originals import Uploads, copied_by, originals_of
from server.grades.samples import sample_classes
from server.results.leaderboard import chosen_run, ranked_participants
from server.sandbox.archive import unpack
from server.store.models import Archive, Submission
from server.wire.grades import CodeFolder, CodeListing, Copy

_CHUNK = 1 << 20


class Findings(NamedTuple):
    same: list[list[str]]
    copies: list[Copy]


def find_copies(entrants: Uploads, samples: Iterable[type[Agent]], baselines: Uploads) -> Findings:
    """Entrants whose code is another's, a sample agent's or a baseline's."""
    originals, copies = list(originals_of(samples, baselines)), []
    groups: list[tuple[Essence, list[str]]] = []
    for folder, files in entrants:
        pieces = Program(files).pieces()
        if group := next((members for first, members in groups if first.is_like(pieces[0])), None):
            group.append(folder)
        else:
            groups.append((pieces[0], [folder]))
        copies += [Copy(folder=folder, kind=kind, of=name) for kind, name in copied_by(pieces, originals)]
    return Findings([members for _, members in groups if len(members) > 1], copies)


def _folders(session: Session, name: str, run_id: int | None) -> list[tuple[CodeFolder, str]]:
    """With the digest of each one's archive."""
    competition = get_competition(session, name)
    if competition.entry != "upload":
        raise Refusal(f"{name} is a live competition, so the server has none of its code")
    if run_id is None:
        graded = graded_versions(session, competition)
        owned = [
            ([person.login for person in people], graded[entrant_id])
            for entrant_id, people in members(session, competition.id).items()
            if entrant_id in graded
        ]
    else:
        owned = [
            (participant.logins, session.get_one(Submission, participant.submission_id))
            for participant in ranked_participants(session, chosen_run(session, competition, run_id))
            if participant.submission_id and participant.logins and not participant.baseline
        ]
    if not owned:
        raise Refusal(
            f"no student has an accepted submission {f'in run {run_id}' if run_id else f'to grade in {name}'}"
        )
    found = [
        (CodeFolder(folder=min(logins, key=str.casefold), logins=logins, version=sent.version), sent.digest)
        for logins, sent in owned
    ]
    return sorted(found, key=lambda each: each[0].folder.casefold())


def _files(session: Session, digest: str) -> dict[str, bytes]:
    return unpack(session.execute(select(Archive.content).where(Archive.digest == digest)).scalar_one())


def list_code(session: Session, name: str, run_id: int | None = None) -> CodeListing:
    """The graded versions, or those that played in a run, and which of them are copies."""
    competition, folders = get_competition(session, name), _folders(session, name, run_id)
    same, copies = find_copies(
        ((each.folder, _files(session, digest)) for each, digest in folders),
        sample_classes(competition),
        ((each.name, _files(session, each.version.digest)) for each in accepted_baselines(session, competition.id)),
    )
    return CodeListing(run=run_id, entrants=[folder for folder, _ in folders], same=same, copies=copies)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK):
            yield chunk


def zip_code(session: Session, name: str, run_id: int | None = None) -> Iterator[bytes]:
    """One zip of the folders that `list_code` lists. It waits on disk, so it can be read after the session ends."""
    folders = _folders(session, name, run_id)
    file = tempfile.TemporaryFile()  # noqa: SIM115 - _chunks closes it
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for folder, digest in folders:
            for path, content in _files(session, digest).items():
                archive.writestr(f"{folder.folder}/{path}", content)
    return _chunks(file)
