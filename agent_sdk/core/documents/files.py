"""Reading the text files that users bring."""

import math
from pathlib import Path

from agent_sdk.core.errors import UsageError

# How a zip file starts, as .xlsx, .ods and .numbers are, and how an .xls does.
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# What Excel writes, in order of preference. Given every code page, a guess from a few accented names is often wrong.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(data: bytes, filename: str) -> str:
    """The text of a file in UTF-8, or in Excel's Windows CSV or Unicode text."""
    return decode_with_notes(data, filename)[0]


def decode_with_notes(data: bytes, filename: str) -> tuple[str, list[str]]:
    """The notes say how a file that isn't Unicode was read, since nothing in it names its code page."""
    from charset_normalizer import from_bytes  # most commands read no file

    if data.startswith(_WORKBOOKS):
        raise UsageError(
            f"{filename} is a workbook or an archive, not text; "
            "in your spreadsheet, export it as CSV (File > Save As > CSV UTF-8), and give that file"
        )
    # With no threshold, a table of numbers and signs isn't turned down for looking unlike prose.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    # Not `best()`, which takes some valid UTF-8 with many accents for Windows text.
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise UsageError(f"{filename} is not UTF-8 text, nor a CSV from Excel for Windows; save it as UTF-8")
    guessed = (
        f"{filename} is not Unicode, so it was read as Western European (Windows-1252); "
        "if names look wrong, save it as CSV UTF-8 and import it again"
    )
    return text, [guessed] if match.encoding == "cp1252" else []


def read_text(path: Path, limit: int) -> str:
    return decode(read_bytes(path, limit), path.name)


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"can't read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise UsageError(f"{path} is larger than the limit of {limit / 1e6:g} MB")
    return data
