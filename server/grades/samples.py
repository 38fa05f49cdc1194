"""A game's sample agents, and which uploads import one. No upload is run."""

import re
from collections.abc import Iterator
from contextlib import suppress

import sample_agents
from agent_sdk import Agent
from agent_sdk.agents.samples import samples_of
from agent_sdk.core.errors import GameError
from server.course.competitions import require_game
from server.course.errors import Refusal
from server.store.models import Competition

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
