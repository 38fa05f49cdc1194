"""A handout: what of it students get, the files that it links to, and what is wrong with it."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from agent_sdk.core.documents.files import decode, logger, read_bytes
from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import one_line, show
from server.markup.markdown import MAX_PAGE_CHARACTERS, Document, local_path
from server.wire.materials import HANDOUT_FILE, MAX_CHARACTERS, MAX_FILE_BYTES, STARTER_FILE, file_name_problem

_PDF_FILE = "handout.pdf"
_ON_THE_SITE = ("rules", STARTER_FILE, HANDOUT_FILE)
"""What a handout may link to without sending it."""

_FRONT_MATTER = re.compile(
    r"\A\s*(?:---|\+\+\+)[ \t]*\n(?!\n).*?^(?:---|\.\.\.|\+\+\+)[ \t]*$\n*", re.DOTALL | re.MULTILINE
)
_CODE_OR_COMMENT = re.compile(
    r"(?P<code>^ {0,3}(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+).*?^ {0,3}(?P=fence)|`[^`\n]++`)"
    r"|<!--.*?(?:-->|\Z)"
    r"|^\[(?://|comment)\]: (?:#|<>)[^\n]*",
    re.DOTALL | re.MULTILINE,
)


def for_students(text: str) -> str:
    """Without front matter and comments. A comment that is never closed runs to the end."""
    text = _FRONT_MATTER.sub("", text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
    return _CODE_OR_COMMENT.sub(lambda found: found["code"] or "", text)


def _document(text: str) -> Document:
    if (document := Document(for_students(text))).is_too_large:
        limit = f"{MAX_PAGE_CHARACTERS / 1e6:g} MB"
        raise UsageError(f"the handout would make a page of over {limit}; it may repeat a long link too often")
    return document


def _linked_paths(document: Document) -> list[str]:
    paths = (local_path(address) for address in document.addresses)
    return list(dict.fromkeys(path for path in paths if path and path not in _ON_THE_SITE))


def problems_in(text: str, files: Collection[str]) -> Iterator[str]:
    """Dead links, and formulas that are shown as typed. `files` are the paths of all that students get."""
    document = _document(text)
    for path in _linked_paths(document):
        if path not in files:
            yield f"the link to {one_line(path, 200)} is dead: {file_name_problem(path) or 'no such file was found'}"
    for address in document.addresses:
        if address.startswith("#") and unquote(address[1:]) not in {"", "top", *document.heading_ids}:
            yield f"the link to {one_line(unquote(address), 200)} is dead: no heading has that id"
    for formula in document.unreadable_formulas:
        yield f"the formula {one_line(formula, 200)} can't be read, so it is shown as typed"


@dataclass(frozen=True)
class Handout:
    text: str
    """As staff wrote it. For a PDF, it is one line that links to that."""
    files: dict[str, bytes]
    """Those that it links to, by their paths from it."""

    @classmethod
    def of(
        cls, name: str, content: bytes, beside: Callable[[str], bytes | None], tell: Callable[[str], object]
    ) -> "Handout":
        """`beside` gives a file by its path from the handout. `tell` takes a note on a guessed encoding."""
        if content.startswith(b"%PDF-"):
            return cls(f"[Read the handout, a PDF]({_PDF_FILE})\n", {_PDF_FILE: content})
        if name.lower().endswith(".pdf"):
            raise UsageError(f"{show(name)} is not a PDF, though it is named like one")
        if len(content) > MAX_CHARACTERS:
            raise UsageError(f"{show(name)} is larger than the limit of {MAX_CHARACTERS / 1e6:g} MB")
        text = decode(content, name, tell)
        found = {path: beside(path) for path in _linked_paths(_document(text)) if not file_name_problem(path)}
        return cls(text, {path: file for path, file in found.items() if file is not None})

    @classmethod
    def read(cls, file: Path) -> "Handout":
        """It takes no file from outside the handout's folder, even by a symbolic link."""
        folder = file.parent.resolve()

        def beside(path: str) -> bytes | None:
            found = (folder / path).resolve()
            return read_bytes(found, MAX_FILE_BYTES) if found.is_relative_to(folder) and found.is_file() else None

        return cls.of(file.name, read_bytes(file, MAX_FILE_BYTES), beside, logger.warning)
