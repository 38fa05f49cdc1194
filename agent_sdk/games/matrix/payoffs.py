"""A game's payoffs and costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent_sdk.games.matrix.outcomes import Definition

Numbers = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class PayoffTable:
    title: str
    options: tuple[tuple[str, ...], ...]
    payoffs: Numbers
    """Indexed by the player, then by the first player's option, the second's, and so on."""
    costs: tuple[tuple[float, ...], ...]

    @classmethod
    def make(
        cls,
        title: str,
        payoffs: Numbers,
        options: Sequence[Sequence[str]] | None = None,
        costs: Sequence[Sequence[float]] | None = None,
    ) -> "PayoffTable":
        """Options that have no names are named by their numbers, and cost nothing unless costs are given."""
        counts = payoffs.shape[1:]
        names = [own or map(str, range(n)) for own, n in zip(options or [()] * len(counts), counts, strict=True)]
        prices = costs or [[0.0] * n for n in counts]
        return cls(title, tuple(map(tuple, names)), payoffs, tuple(tuple(map(float, own)) for own in prices))

    @classmethod
    def from_plain(cls, data: Definition) -> "PayoffTable":
        return cls.make(data["title"], np.array(data["payoffs"], dtype=float), data["options"], data["costs"])

    def to_plain(self) -> Definition:
        options, costs = list(map(list, self.options)), list(map(list, self.costs))
        return {"title": self.title, "options": options, "payoffs": self.payoffs.tolist(), "costs": costs}

    @property
    def players(self) -> int:
        return len(self.options)

    @cached_property
    def net_gains(self) -> Numbers:
        """Payoffs less costs, in the same shape."""
        costs = np.broadcast_arrays(*np.ix_(*self.costs))
        gains: Numbers = self.payoffs - np.stack(costs)
        return gains

    @cached_property
    def worst(self) -> list[float]:
        return [float(gains.min()) for gains in self.net_gains]

    def label(self, moves: Sequence[int]) -> str:
        return f"({', '.join(names[move] for names, move in zip(self.options, moves, strict=True))})"


@dataclass(frozen=True, eq=False)
class StateTables:
    """A table for each state that a round may be in. An ordinary matrix game has one state."""

    names: tuple[str, ...]
    chances: tuple[float, ...]
    tables: tuple[PayoffTable, ...]
    informed: tuple[int, ...]
    """The seats that are told the state before they move."""

    @classmethod
    def from_plain(cls, data: dict[str, Any]) -> "StateTables":
        states = data["states"]
        tables = (PayoffTable.from_plain({**data, "payoffs": each["payoffs"]}) for each in states)  # type: ignore[typeddict-item]
        names, chances = (tuple(each[key] for each in states) for key in ("name", "chance"))
        return cls(names, chances, tuple(tables), tuple(data["informed"]))

    def to_plain(self) -> dict[str, Any]:
        states = [
            {"name": name, "chance": chance, "payoffs": table.payoffs.tolist()}
            for name, chance, table in zip(self.names, self.chances, self.tables, strict=True)
        ]
        shared = {key: value for key, value in self.tables[0].to_plain().items() if key != "payoffs"}
        return shared | {"informed": list(self.informed), "states": states}

    @cached_property
    def expected(self) -> PayoffTable:
        payoffs = np.average([table.payoffs for table in self.tables], axis=0, weights=self.chances)
        return replace(self.tables[0], payoffs=payoffs)

    @cached_property
    def worst(self) -> list[float]:
        return list(map(min, zip(*(table.worst for table in self.tables), strict=True)))
