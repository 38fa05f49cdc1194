"""Keeping users' text harmless and short."""

import re
import reprlib
import unicodedata

NAME_LENGTH = 60

# Control codes drive terminals, direction marks reorder a page, and databases refuse NUL and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_BLANK_LETTERS = "\u115f\u1160\u2800"  # Hangul's fillers, and Braille's blank


def printable(text: str) -> str:
    """The text with everything that isn't text replaced. Tabs and newlines stay."""
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = NAME_LENGTH) -> str:
    line = " ".join(printable(text[: 4 * limit]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def visible(text: str) -> str:
    """Only what leaves ink, in one spelling: names that agree in this look alike."""
    inked = (each for each in unicodedata.normalize("NFKC", text) if unicodedata.category(each)[0] not in "CZM")
    return "".join(each for each in inked if each not in _BLANK_LETTERS)


def show(value: object) -> str:
    """A short repr of whatever an agent handed in, even if its own repr fails."""
    try:
        return one_line(reprlib.repr(value))
    except ValueError:  # an int with too many digits to print
        return f"a huge {type(value).__name__}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
