"""The scores of any number of deals among one field, in a fixed space."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from agent_sdk.tournament.ranges import ROUNDING, Numbers, Spread, spread_of
from agent_sdk.tournament.standings import KEPT_DEALS, Identity, Standing, Tally, median_of, ranked

ENOUGH_GAMES = 10_000
"""Once each agent has this many, agents that are still too close to call are as good as equal."""


@dataclass
class PooledScores:
    """Deals are spread evenly over a few batches. Luck is measured between batches, as it is between deals."""

    totals: Numbers
    """A row for each batch, and a column for each agent."""
    games: Numbers
    """How many each agent has in each batch."""
    faults: Numbers

    @classmethod
    def empty(cls, agents: int) -> Self:
        return cls(np.zeros((KEPT_DEALS, agents)), np.zeros(KEPT_DEALS), np.zeros(agents))

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        with np.load(io.BytesIO(packed)) as arrays:
            return cls(**arrays)

    def pack(self) -> bytes:
        np.savez(file := io.BytesIO(), totals=self.totals, games=self.games, faults=self.faults)
        return file.getvalue()

    def add(self, tally: Tally) -> None:
        leads, games = tally.leads_by_deal()
        for row, count in zip(leads + tally.median, games, strict=True):
            batch = self.games.argmin()
            self.totals[batch] += row * count
            self.games[batch] += count
        self.faults += tally.faults

    def is_settled(self) -> bool:
        """Whether there are games enough, or the scores hold no chance.

        It must never look at who leads or by how much. To stop once the ranks look clear is to wait for a lucky
        streak and keep it.
        """
        if self.games.sum() >= ENOUGH_GAMES:
            return True
        if not self.games.all():  # a few batches can be equal by coincidence
            return False
        by_batch = self.totals / self.games[:, None]
        return bool(np.ptp(by_batch - by_batch[:, :1], axis=0).max() < ROUNDING)

    def spread(self, field: Sequence[Identity]) -> Spread:
        games = self.games[self.games > 0]
        by_batch = self.totals[self.games > 0] / games[:, None]
        return spread_of(by_batch - median_of(field, by_batch)[:, None], games)

    def standings(self, field: Sequence[Identity]) -> list[Standing]:
        return ranked(
            field,
            means=(self.totals.sum(axis=0) / self.games.sum()).tolist(),
            spread=self.spread(field),
            games=[int(self.games.sum())] * len(field),
            faults=self.faults.astype(int).tolist(),
        )
