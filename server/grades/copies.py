"""Looking for entrants whose code is another's, a sample agent's or a baseline's."""

import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from agent_sdk import Agent
from server.grades.likeness import Essence, Program
from server.wire.grades import Copy

Uploads = Iterable[tuple[str, Mapping[str, bytes]]]
"""Each one's name and its files."""


class _Original(NamedTuple):
    kind: Literal["sample agent", "baseline"]
    name: str
    essence: Essence


class Findings(NamedTuple):
    same: list[list[str]]
    copies: list[Copy]


def _originals(samples: Iterable[type[Agent]], baselines: Uploads) -> Iterator[_Original]:
    in_file = defaultdict(set)
    for sample in samples:
        with suppress(OSError, TypeError):  # a class that a game makes as it loads has no file
            in_file[Path(inspect.getfile(sample)).read_bytes()].add(sample.__name__)
    for source, names in in_file.items():
        agents = Program({"samples.py": source}).agents()
        yield from (_Original("sample agent", name, essence) for name, essence in agents if name in names)
    for name, files in baselines:
        yield from (_Original("baseline", name, essence) for essence in _pieces(Program(files)))


def _pieces(program: Program) -> list[Essence]:
    """The whole, and then each agent class."""
    return [program.whole(), *(essence for _, essence in program.agents())]


def find_copies(entrants: Uploads, samples: Iterable[type[Agent]], baselines: Uploads) -> Findings:
    originals, copies = list(_originals(samples, baselines)), []
    groups: list[tuple[Essence, list[str]]] = []
    for folder, files in entrants:
        pieces = _pieces(Program(files))
        if group := next((members for first, members in groups if first.is_like(pieces[0])), None):
            group.append(folder)
        else:
            groups.append((pieces[0], [folder]))
        copied = {(each.kind, each.name) for each in originals if any(map(each.essence.is_like, pieces))}
        copies += [Copy(folder=folder, kind=kind, of=name) for kind, name in sorted(copied)]
    return Findings([members for _, members in groups if len(members) > 1], copies)
