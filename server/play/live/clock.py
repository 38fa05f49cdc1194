"""The clock by which live agents are timed."""

import asyncio
import time

_BEAT = 0.05
_SLACK = 0.2


class ServingClock:
    """Stands still while the event loop is too busy to take answers, since that delay is not an entrant's."""

    def __init__(self) -> None:
        # When the loop last had a free moment, and the time lost until then. One tuple, so that threads see both.
        self._state: tuple[float, float] | None = None

    def now(self) -> float:
        moment = time.monotonic()
        if self._state is None:
            return moment
        beat, lost = self._state
        return min(moment, beat + _SLACK) - lost

    def beat(self) -> None:
        """Call it once on the event loop; it keeps itself going."""
        reading, moment = self.now(), time.monotonic()
        self._state = moment, max(0.0, moment - reading)
        asyncio.get_running_loop().call_later(_BEAT, self.beat)
