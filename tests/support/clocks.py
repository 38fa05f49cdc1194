"""Time that a test owns. For the date and the time of day, use the fixture `time_machine`."""

from datetime import UTC, datetime

_today = datetime.now(UTC)
_month = (_today.month + 5) % 12 + 1

YEARLY = f"0 0 1 {_month} *"
"""A schedule that is about half a year from its next slot, on whichever day the tests run."""
LAST_YEARLY_SLOT = datetime(_today.year - (_month > _today.month), _month, 1, tzinfo=UTC)


class HandClock:
    """It stands still unless it is moved."""

    def __init__(self):
        self._seconds = 0.0

    def now(self):
        return self._seconds

    def shift(self, seconds):
        self._seconds += seconds


def time_agents_by_hand(course):
    """Live agents that first connect from now on are timed by the clock that this returns. Others keep theirs."""
    course.arena.lobby.clock = HandClock()
    return course.arena.lobby.clock
