"""Why a game may end without a result, through no fault of an agent."""

from agent_sdk.core.errors import ArenaError

RETRIES = 3


class PlatformError(ArenaError):
    """A failure that is not an entrant's. The game is played again with the same seed."""


class Crowded(PlatformError):
    """Memory ran short while other tables may have been in play. The game is played again, alone."""


class RunStopped(Exception):
    """The run is no longer this server's to play: it was cancelled or taken over, or the server is stopping."""
