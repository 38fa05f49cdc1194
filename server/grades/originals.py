"""The sample agents and the baselines, as code that an upload may have copied."""

import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from agent_sdk import Agent
from server.grades.likeness import Essence, Program

Kind = Literal["sample agent", "baseline"]
Uploads = Iterable[tuple[str, Mapping[str, bytes]]]
"""Each one's name and its files."""


class Original(NamedTuple):
    kind: Kind
    name: str
    essence: Essence


def originals_of(samples: Iterable[type[Agent]], baselines: Uploads) -> Iterator[Original]:
    in_file = defaultdict(set)
    for sample in samples:
        with suppress(OSError, TypeError):  # a class that a game makes as it loads has no file
            in_file[Path(inspect.getfile(sample)).read_bytes()].add(sample.__name__)
    for source, names in in_file.items():
        agents = Program({"samples.py": source}).agents()
        yield from (Original("sample agent", name, essence) for name, essence in agents if name in names)
    for name, files in baselines:
        yield from (Original("baseline", name, essence) for essence in Program(files).pieces())


def copied_by(pieces: Sequence[Essence], originals: Iterable[Original]) -> list[tuple[Kind, str]]:
    return sorted({(each.kind, each.name) for each in originals if any(map(each.essence.is_like, pieces))})
