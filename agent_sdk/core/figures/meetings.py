"""Who scored what against whom."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations


@dataclass
class Meeting:
    """The games that one entrant shared with another."""

    games: int = 0
    total: float = 0.0

    @property
    def mean(self) -> float:
        return self.total / self.games


class Meetings(defaultdict[tuple[int, int], Meeting]):
    """By the entrant's position in the field, then the opponent's."""

    def __init__(self) -> None:
        super().__init__(Meeting)

    def add(self, positions: Sequence[int], scores: Sequence[float]) -> None:
        for (own, score), (other, _) in permutations(zip(positions, scores, strict=True), 2):
            meeting = self[own, other]
            meeting.games += 1
            meeting.total += score
