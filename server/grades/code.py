"""Every entrant's code, laid out for tools that look for copying. Baselines are never among it."""

import ast
import hashlib
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.agents.finding import parse
from server.course.competitions import get_competition
from server.course.errors import Refusal
from server.course.teams import members
from server.course.uploads.versions import playing_versions
from server.results.leaderboard import chosen_run, ranked_places
from server.sandbox.archive import unpack
from server.store.models import Archive, Submission
from server.wire.grades import CodeFolder, CodeListing

_PARSED_BYTES = 500_000  # a syntax tree takes a few hundred times the memory of its source
_CHUNK = 1 << 20


def _folders(session: Session, name: str, run_id: int | None) -> list[tuple[CodeFolder, str]]:
    """With the digest of each one's archive."""
    competition = get_competition(session, name)
    if competition.entry != "upload":
        raise Refusal(f"{name} is a live competition, so the server has none of its code")
    if run_id is None:
        playing = playing_versions(session, competition.id)
        owned = [
            ([person.login for person in people], playing[entrant_id])
            for entrant_id, people in members(session, competition.id).items()
            if entrant_id in playing
        ]
    else:
        owned = [
            (place.logins, session.get_one(Submission, place.submission_id))
            for place in ranked_places(session, chosen_run(session, competition, run_id))
            if place.submission_id and place.logins and not place.baseline
        ]
    if not owned:
        raise Refusal(f"no student has an accepted submission in {name if run_id is None else f'run {run_id}'}")
    found = [
        (CodeFolder(folder=min(logins, key=str.casefold), logins=logins, version=sent.version), sent.digest)
        for logins, sent in owned
    ]
    return sorted(found, key=lambda each: each[0].folder.casefold())


def _files(session: Session, digest: str) -> dict[str, bytes]:
    return unpack(session.execute(select(Archive.content).where(Archive.digest == digest)).scalar_one())


def _is_remark(node: object) -> bool:
    """A docstring, or a string that stands as a comment."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _without_comments_or_layout(source: bytes) -> bytes:
    """What is left of a file without comments and layout. One that can't be parsed only loses its white space."""
    if len(source) <= _PARSED_BYTES and (tree := parse(source)):
        for node in ast.walk(tree):
            for _, value in ast.iter_fields(node):
                if isinstance(value, list):
                    value[:] = [each for each in value if not _is_remark(each)]
        with suppress(RecursionError, ValueError):  # too deep a tree, or too long a number
            return ast.dump(tree).encode() if tree.body else b""
    return b"".join(source.split())


def fingerprint(files: dict[str, bytes]) -> frozenset[bytes]:
    """Of the Python files, whatever they are called."""
    essences = (_without_comments_or_layout(content) for name, content in files.items() if name.endswith(".py"))
    return frozenset(hashlib.sha256(essence).digest() for essence in essences if essence)


def list_code(session: Session, name: str, run_id: int | None = None) -> CodeListing:
    """The versions that would play now, or those that played in a run."""
    folders, alike = _folders(session, name, run_id), defaultdict(list)
    for folder, digest in folders:
        alike[fingerprint(_files(session, digest))].append(folder.folder)
    same = [group for group in alike.values() if len(group) > 1]
    return CodeListing(run=run_id, entrants=[folder for folder, _ in folders], same=same)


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
