"""An entrant's window: the time in which what it sends is graded."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol


class Dated(Protocol):
    """A competition, as the database or a reply has it."""

    @property
    def deadline(self) -> datetime | None: ...

    @property
    def late_until(self) -> datetime | None: ...


@dataclass(frozen=True)
class Window:
    """Both times are None where there is no deadline."""

    due: datetime | None
    """What is sent after this is late."""
    closes: datetime | None
    """What is sent after this isn't graded."""

    @classmethod
    def of(cls, competition: Dated, extensions: Iterable[datetime | None] = ()) -> "Window":
        """From the extensions of all of a team's members, withdrawn or not. One before the deadline does nothing."""
        if competition.deadline is None:
            return cls(None, None)
        due = max([competition.deadline, *filter(None, extensions)])
        return cls(due, max(due, competition.late_until or due))

    def is_open(self, moment: datetime) -> bool:
        return self.closes is None or moment <= self.closes

    def is_past_due(self, moment: datetime) -> bool:
        return self.due is not None and moment > self.due
