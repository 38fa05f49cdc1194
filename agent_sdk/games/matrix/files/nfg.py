"""Gambit's `.nfg` files, in the payoff-list and the outcome-list form."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from agent_sdk.core.text import one_line, show
from agent_sdk.games.matrix.files.source import MAX_CELLS, MAX_PLAYERS, Source, how_many
from agent_sdk.games.matrix.payoffs import Numbers, PayoffTable

T = TypeVar("T")

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}"]|[^\s,{}"]+', re.DOTALL)


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._tokens = _TOKEN.finditer(source.text)
        self._next = next(self._tokens, None)

    @property
    def offset(self) -> int:
        return self._next.start() if self._next else len(self.source.text.rstrip())

    def sees(self, start: str) -> bool:
        return self._next is not None and self._next[0].startswith(start)

    def take(self, what: str, pattern: str | None = None) -> re.Match[str]:
        token = self._next
        if token is None or (pattern and not re.fullmatch(pattern, token[0], re.DOTALL | re.IGNORECASE)):
            found = show(token[0]) if token else "the end of the file"
            raise self.source.error(self.offset, f"expected {what}, and found {found}")
        self._next = next(self._tokens, None)
        return token

    def text(self) -> str:
        return re.sub(r"\\(.)", r"\1", self.take("text in quotes", '".*"')[0][1:-1])

    def braces(self, item: Callable[[], T], most: int = MAX_CELLS, what: str = "items in a list") -> list[T]:
        self.take("{", "{")
        items: list[T] = []
        while not self.sees("}"):
            if len(items) == most:
                raise self.source.error(self.offset, f"there are too many {what}; the limit is {most:,}")
            items.append(item())
        self.take("}")
        return items

    def rest(self, expected: int, what: str) -> Iterator[re.Match[str]]:
        """The tokens to the end of the file, which must be `expected` in number."""
        for found in range(expected):
            if self._next is None:
                raise self.source.error(self.offset, f"expected {expected:,} {what}, and found {found:,}")
            yield self.take(what)
        if self._next is not None:
            self.source.number(self._next)
            total = how_many(expected + 1, self._tokens)
            raise self.source.error(self.offset, f"expected {expected:,} {what}, and found {total}")


def _strategies(reader: _Reader) -> tuple[int, list[str]]:
    if not reader.sees("{"):
        return reader.source.option_count(reader.take("a count of strategies")), []
    names = [one_line(name) for name in reader.braces(reader.text)]
    # Gambit allows names that are blank or repeated; an agent couldn't pick by those.
    return len(names), names if all(names) and len(set(names)) == len(names) else []


def _outcome_form(reader: _Reader, players: int, cells: int) -> Numbers:
    source = reader.source

    def outcome() -> list[float]:
        offset = reader.take("{", "{").start()
        reader.text()
        payoffs = []
        while not reader.sees("}"):
            payoffs.append(source.number(reader.take("a payoff")))
        reader.take("}")
        if len(payoffs) != players:
            raise source.error(offset, f"expected {players} payoffs in an outcome, and found {len(payoffs)}")
        return payoffs

    outcomes = [[0.0] * players, *reader.braces(outcome)]
    picks = []
    for token in reader.rest(cells, "outcome numbers"):
        pick = source.number(token)
        if not pick.is_integer() or not 0 <= pick < len(outcomes):
            raise source.error(
                token.start(), f"there is no outcome {show(token[0])}; they go from 0 to {len(outcomes) - 1}"
            )
        picks.append(int(pick))
    return np.array(outcomes)[picks]


def read_nfg(source: Source) -> PayoffTable:
    reader = _Reader(source)
    for pattern in ("NFG", "1", "[RD]"):
        reader.take("the header NFG 1 R", pattern)
    title = reader.text()
    players = len(reader.braces(reader.text, MAX_PLAYERS, "players"))
    offset = reader.offset
    strategies = reader.braces(lambda: _strategies(reader), MAX_PLAYERS, "players")
    if len(strategies) != players:
        raise source.error(offset, f"expected strategies for {players} players, and found them for {len(strategies)}")
    counts = [count for count, _ in strategies]
    cells = source.cells(counts, offset)
    if reader.sees('"'):
        reader.text()
    if reader.sees("{"):
        numbers = _outcome_form(reader, players, cells)
    else:
        numbers = np.array([source.number(token) for token in reader.rest(cells * players, "payoffs")])
    # In the file the player changes fastest, then the first player's strategy: the reverse of our order.
    payoffs = numbers.reshape([*reversed(counts), players]).transpose()
    return PayoffTable.make(title, payoffs, [names for _, names in strategies])
