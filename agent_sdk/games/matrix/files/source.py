"""What the readers of game files share: numbers, sizes and errors that name a line."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import show

MAX_CELLS = 1_000_000
MAX_PLAYERS = 20
MAX_NUMBER = 1e15

_DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
NUMBER = re.compile(rf"([+-]?{_DECIMAL})(?:/({_DECIMAL}))?")


def how_many(seen: int, rest: Iterator[object]) -> str:
    """For an error. Counting to the end of a huge file would hold the error up."""
    more = sum(1 for _ in islice(rest, 100_000))
    return f"{'' if next(rest, None) is None else 'over '}{seen + more:,}"


class Source:
    """A game file's text, with word processors' dashes and spaces and every kind of line end made plain."""

    def __init__(self, filename: str, text: str) -> None:
        self.filename = filename
        text = re.sub("\r\n?", "\n", text.removeprefix("\ufeff")).replace("\u00a0", " ")
        self.text = re.sub("[\u2212\u2010-\u2013]", "-", text)

    def error(self, offset: int, message: str) -> UsageError:
        line = self.text.count("\n", 0, offset) + 1
        return UsageError(f"{self.filename}:{line}: {message}")

    def number(self, token: re.Match[str]) -> float:
        word = token[0]
        parts = NUMBER.fullmatch(word)
        if parts is None:
            hint = "; write decimals with a point, and put spaces between numbers" if "," in word else ""
            raise self.error(token.start(), f"{show(word)} is not a finite number{hint}")
        if parts[2] and not float(parts[2]):
            raise self.error(token.start(), f"{show(word)} divides by zero")
        return self.bounded(float(parts[1]) / float(parts[2]) if parts[2] else float(parts[1]), token.start())

    def bounded(self, value: float, offset: int) -> float:
        if not abs(value) <= MAX_NUMBER:
            raise self.error(offset, f"{show(value)} is not a finite number from -{MAX_NUMBER:g} to {MAX_NUMBER:g}")
        return value

    def option_count(self, token: re.Match[str]) -> int:
        value = self.number(token)
        if value < 1 or not value.is_integer():
            raise self.error(token.start(), f"{show(token[0])} is not a count of options: a whole number, 1 or more")
        return int(value)

    def cells(self, counts: Sequence[int], offset: int) -> int:
        """The size of the table, which is refused here, before it is built, if it is too large."""
        if not 2 <= len(counts) <= MAX_PLAYERS:
            raise self.error(offset, f"a game has 2 to {MAX_PLAYERS} players, and this one has {len(counts):,}")
        cells = 1
        for count in counts:
            cells *= count
        if cells == 0:
            raise self.error(offset, "a player has no options")
        if cells > MAX_CELLS:
            size = " x ".join(map(str, counts))
            raise self.error(offset, f"a table of {size} options is too large; the limit is {MAX_CELLS:,} cells")
        return cells
