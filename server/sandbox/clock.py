"""The clock by which agents are timed, hosted and live."""

import time
from collections.abc import Callable


class Clock:
    """It runs only while whoever waits for the agents is running too, and shows that by calling `beat`.

    Of a longer gap between two beats, only `slack` seconds count. So it stands still when the machine does.
    """

    def __init__(self, slack: float, source: Callable[[], float] = time.monotonic) -> None:
        self._slack, self._source = slack, source
        # The last beat, and the time left out until then. One tuple, so that other threads see both.
        self._state = source(), 0.0

    def now(self) -> float:
        moment = self._source()
        beat, left_out = self._state
        return min(moment, beat + self._slack) - left_out

    @property
    def at_beat(self) -> float:
        """What it read at the last beat."""
        beat, left_out = self._state
        return beat - left_out

    def beat(self) -> float:
        """Returns for how long it has stood still since the last beat."""
        beat, left_out = self._state
        moment = max(beat, self._source())
        stall = max(0.0, moment - beat - self._slack)
        self._state = moment, left_out + stall
        return stall
