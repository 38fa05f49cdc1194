"""Reading the text files that users bring."""

import codecs
import logging
from collections.abc import Callable
from pathlib import Path

from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import printable

logger = logging.getLogger("agent_sdk")

# How a zip file starts, as .xlsx, .ods and .numbers are, and how an .xls does.
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UNICODE = ("ascii", "utf-8", "utf-16", "utf-32")


def decode(data: bytes, filename: str, tell: Callable[[str], object]) -> str:
    """The text of a file. Unless it is Unicode, its encoding is a guess, so `tell` is given a note that names it."""
    import chardet  # most commands read no file

    if data.startswith(_WORKBOOKS):
        raise UsageError(
            f"{filename} is a workbook or an archive, not text; "
            "in your spreadsheet, export it as CSV (File > Save As > CSV UTF-8), and give that file"
        )
    not_text = UsageError(f"{filename} is damaged, or is not text; save it as UTF-8")
    encoding = chardet.detect(data, max_bytes=len(data) + 1)["encoding"]
    if encoding is None:
        raise not_text
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        raise not_text from None
    if "\0" in text:  # which PostgreSQL can't store
        raise not_text
    # ASCII with a form feed in it is called Windows-1252, though it reads the same as UTF-8.
    if not codecs.lookup(encoding).name.startswith(_UNICODE) and text.encode() != data:
        tell(
            f"{printable(filename)} is not Unicode, so it was read as {encoding}; "
            "if any letters look wrong, save it as UTF-8 and give it again"
        )
    return text


def read_text(path: Path, limit: int) -> str:
    """The note on its encoding is logged as a warning, which a command or a script prints on stderr."""
    return decode(read_bytes(path, limit), path.name, logger.warning)


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"can't read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise UsageError(f"{path} is larger than the limit of {limit / 1e6:g} MB")
    return data
