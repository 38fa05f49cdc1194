"""What can go wrong on our side of the sandbox."""

from agent_sdk.core.errors import ArenaError


class PlatformError(ArenaError):
    """A failure that is not an entrant's. The game is played again with the same seed."""
