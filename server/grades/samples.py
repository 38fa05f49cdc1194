"""A game's sample agents, and which uploads import one. No upload is run."""

import io
import re
import threading
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from cachetools import LRUCache
from sqlalchemy import select
from sqlalchemy.orm import Session

import sample_agents
from agent_sdk import Agent
from agent_sdk.agents.finding import is_python
from agent_sdk.agents.samples import samples_of
from agent_sdk.core.errors import GameError
from server.course.competitions import require_game
from server.course.errors import Refusal
from server.store.models import Archive, Competition

Samples = frozenset[tuple[str, str]]
"""The top-level module and the name of each class."""

_PACKAGE = sample_agents.__name__
# Parsing every upload of a large class would take seconds, so these read just the imports.
_COMMENT_OR_STRING = re.compile(
    r"""\#.*|'''(?s:\\.|.)*?(?:'''|\Z)|\"\"\"(?s:\\.|.)*?(?:\"\"\"|\Z)"""
    r"""|'(?:[^'\\\n]++|\\(?s:.))*+'?|"(?:[^"\\\n]++|\\(?s:.))*+"?"""
)
_JUST_A_NAME = re.compile(r"""(['"])[\w.:]+\1""")
_IMPORT = re.compile(r"\b(?:from[ \t]++([\w.]++)[ \t]++)?import\b[ \t]*+(\([^()]*+|[^\n;]*+)")
_IMPORT_BY_CALL = re.compile(r"""(?:import_module|__import__|resolve_name)\s*+\(\s*+(?:name\s*+=\s*+)?['"]([\w.:]+)""")

_known: LRUCache[tuple[str, Samples], list[str]] = LRUCache(50_000)
_known_lock = threading.Lock()


def sample_classes(competition: Competition) -> list[type[Agent]]:
    """The arena's, and the bots of a course's own game."""
    classes = [getattr(sample_agents, name) for name in sample_agents.__all__]
    with suppress(Refusal, GameError):  # the grades outlast the game's code
        classes += samples_of(require_game(competition.terms))
    return list(dict.fromkeys(classes))


def _code_alone(source: bytes) -> str:
    """Without comments and strings, but for a string that could name a module or a class."""
    text = source.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    text = _COMMENT_OR_STRING.sub(lambda found: found[0] if _JUST_A_NAME.fullmatch(found[0]) else "", text)
    return text.replace("\\\n", " ")


def _dotted_imports(code: str) -> Iterator[str]:
    for module, listed in _IMPORT.findall(code):
        for words in filter(None, map(str.split, listed.lstrip("(").split(","))):
            yield f"{module}.{words[0]}" if module else words[0]
    yield from (each.replace(":", ".") for each in _IMPORT_BY_CALL.findall(code))


def imported_by(source: bytes, samples: Samples) -> set[str]:
    """The sample agents that a file imports. If it doesn't say which, the module that it takes them from."""
    if not any((module if module == _PACKAGE else name).encode() in source for module, name in samples):
        return set()
    code, found = _code_alone(source), set[str]()
    for dotted in set(_dotted_imports(code)):
        package, last = dotted.partition(".")[0], dotted.rpartition(".")[2]
        if (package, last) in samples:
            found.add(last)
        elif names := "|".join(name for module, name in samples if module == package):
            reached = r"(?<!class )\b" if last == "*" else r"""[.'"]"""
            used = re.findall(rf"{reached}({names})\b", code)
            found.update(used or ([dotted.removesuffix(".*")[:80]] if package == _PACKAGE else []))
    return found


def _imported_in(content: bytes, samples: Samples) -> list[str]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:  # not `unpack`, which would inflate the data files too
        sources = (archive.read(name) for name in archive.namelist() if is_python(name))
        return sorted({name for source in sources for name in imported_by(source, samples)})


def imported_samples(session: Session, competition: Competition, digests: Collection[str]) -> Mapping[str, list[str]]:
    """By the archive's digest. Each archive is read only once."""
    samples = frozenset((each.__module__.partition(".")[0], each.__name__) for each in sample_classes(competition))
    with _known_lock:
        found = {digest: _known[digest, samples] for digest in digests if (digest, samples) in _known}
    if unread := set(digests) - found.keys():
        archives = select(Archive.digest, Archive.content).where(Archive.digest.in_(unread))
        for digest, content in session.execute(archives.execution_options(yield_per=10)):
            found[digest] = _imported_in(content, samples)
            with _known_lock:
                _known[digest, samples] = found[digest]
    return found
