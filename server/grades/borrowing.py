"""Notes on graded code that isn't the student's own: it imports a sample agent, or copies one or a baseline."""

import io
import threading
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence

from cachetools import LRUCache
from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.agents.finding import is_python
from server.course.uploads.baselines import accepted_baselines
from server.grades.facts import Facts
from server.grades.likeness import Program
from server.grades.originals import Original, copied_by, originals_of
from server.grades.samples import Samples, imported_by, sample_classes
from server.store.models import Archive, Competition

_Lab = tuple[Samples, tuple[tuple[str, str], ...], bool]
"""Its sample agents, each baseline's name and digest, and whether copies are looked for."""

_known: LRUCache[tuple[str, _Lab], list[str]] = LRUCache(50_000)
_known_lock = threading.Lock()


def _sources(session: Session, digests: Collection[str]) -> Iterator[tuple[str, dict[str, bytes]]]:
    archives = select(Archive.digest, Archive.content).where(Archive.digest.in_(digests))
    for digest, content in session.execute(archives.execution_options(yield_per=10)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:  # not `unpack`, which would inflate the data files too
            yield digest, {name: archive.read(name) for name in archive.namelist() if is_python(name)}


def _borrowed(files: Mapping[str, bytes], samples: Samples, originals: Sequence[Original]) -> Iterator[str]:
    if names := sorted({name for source in files.values() for name in imported_by(source, samples)}):
        yield f"imports from the sample agents: {', '.join(names)}"
    for kind, name in copied_by(Program(files).pieces(), originals) if originals else ():
        yield f"has the code of the {kind} {name}"


def _findings(session: Session, competition: Competition, digests: set[str], copies: bool) -> Mapping[str, list[str]]:
    """By the archive's digest. Parsing is slow, so each archive is read only once."""
    classes = sample_classes(competition)
    samples = frozenset((each.__module__.partition(".")[0], each.__name__) for each in classes)
    baselines = tuple((each.name, each.version.digest) for each in accepted_baselines(session, competition.id))
    lab = samples, baselines, copies
    with _known_lock:
        found = {digest: _known[digest, lab] for digest in digests if (digest, lab) in _known}
    if unread := digests - found.keys():
        code = dict(_sources(session, [digest for _, digest in baselines]))
        originals = list(originals_of(classes, ((name, code[digest]) for name, digest in baselines))) if copies else []
        for digest, files in _sources(session, unread):
            found[digest] = list(_borrowed(files, samples, originals))
            with _known_lock:
                _known[digest, lab] = found[digest]
    return found


def notes_on_borrowing(
    session: Session, competition: Competition, facts: Facts, *, copies: bool
) -> dict[str, list[str]]:
    """By login. They are no part of the draft, which every staff step works out twice.

    Looking for `copies` takes seconds in a large class, which is too long for a page.
    """
    played = facts.run.versions if facts.run else {}
    versions = {each.login: it for each in facts.students if (it := played.get(each.login, each.graded_version))}
    found = _findings(session, competition, {each.digest for each in versions.values()}, copies)
    return {
        login: [f"Version {version.number} {what}." for what in found.get(version.digest, ())]
        for login, version in versions.items()
    }
