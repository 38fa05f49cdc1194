"""The clock by which live agents are timed."""

import asyncio

from server.sandbox.clock import Clock

_BEAT = 0.05
_SLACK = 0.2


class ServingClock(Clock):
    """Stands still while the event loop is paused or too busy to take answers, since that delay is not an entrant's."""

    def __init__(self) -> None:
        super().__init__(_SLACK)

    def keep_beating(self) -> None:
        """Call it once on the event loop."""
        self.beat()
        asyncio.get_running_loop().call_later(_BEAT, self.keep_beating)
